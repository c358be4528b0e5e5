# Popat's PolitiFact claims, true against false, split 70/10/20.
trainer:
  max_epochs: 4
model:
  learning_rate: 2.0e-5
data:
  batch_size: 16
  tasks:
    politifact: {corpus: popat, target: binary}
