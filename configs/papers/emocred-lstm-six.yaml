# papers/emocred-lstm on LIAR's six ratings, with the paper's six-class settings.
extends: papers/emocred-lstm
trainer.max_epochs: 12
model: {units: 50, dropout: 0.2}
data:
  batch_size: 128
  tasks.politifact: {corpus: liar, target: rating}
