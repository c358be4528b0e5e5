# The FORSAL baseline: three sentiments in place of seven emotions.
extends: papers/foreal
stages.emotions.data.tasks.emotion.target: sentiment
