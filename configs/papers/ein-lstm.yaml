# EIN's main baseline: the same network without the lexicons.
extends: papers/ein
model: {optimizer: rmsprop, head: {units: 260, activation: tanh}}
data.tasks.news.signals: []
