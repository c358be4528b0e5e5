# The paper's second baseline: the text of news and comments.
extends: papers/arabic-rumor
data.tasks.rumour.signals: []
