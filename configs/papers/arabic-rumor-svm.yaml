# Emotions alone, with an SVM.
extends: papers/arabic-rumor-gap
model.classical.kind: svm
