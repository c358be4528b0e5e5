# The SVM-text baseline: a bag of words.
model.classical: {kind: linear_svm, words: true}
data.tasks.politifact: {corpus: popat, target: binary, class_balance: 0}
