# The paper's first baseline: the text of the news alone.
extends: papers/arabic-rumor-comments
data.tasks.rumour.context: false
