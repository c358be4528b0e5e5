# emoReact with a linear SVM on a bag of words.
extends: papers/emoreact-cnn
model.classical: {kind: linear_svm, words: true}
