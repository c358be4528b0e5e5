# The baseline of logistic regression on the mean word vector: a head with no activation is linear.
extends: papers/ein-news
trainer.max_epochs: 30
model: {architecture: mean, pooling: mean, dropout: 0, head.activation: none, learning_rate: 0.01}
data.tasks.news.signals: []
