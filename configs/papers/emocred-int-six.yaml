# papers/emocred-int on LIAR's six ratings, with the paper's six-class settings.
extends: papers/emocred-int
trainer.max_epochs: 12
model: {units: 75, dropout: 0.3}
data:
  batch_size: 64
  tasks.politifact: {corpus: liar, target: rating}
