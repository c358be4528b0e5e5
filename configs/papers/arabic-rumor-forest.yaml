# Emotions alone, with a random forest.
extends: papers/arabic-rumor-gap
model.classical.kind: forest
