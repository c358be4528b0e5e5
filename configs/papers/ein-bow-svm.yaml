# The bag-of-words baseline on the five classes.
extends: papers/ein-news
model.classical: {kind: linear_svm, words: true}
data.tasks.news.signals: []
