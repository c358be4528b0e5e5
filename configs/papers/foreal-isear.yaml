# The emotion model on ISEAR, split by respondent.
extends: papers/foreal-emotions
data.tasks.emotion.corpus: isear
