# Emotions alone, with logistic regression.
extends: papers/arabic-rumor-gap
model.classical.kind: logistic
