# The plain LSTM baseline on the five classes.
extends: papers/ein-news
model: {units: 140, dropout: 0.2, head.units: 320, optimizer: adadelta, learning_rate: 1}
data.tasks.news.signals: []
