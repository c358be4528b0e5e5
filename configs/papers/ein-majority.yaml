# The majority-class baseline on the five classes.
extends: papers/ein-bow-svm
model.classical: {kind: majority, words: false}
