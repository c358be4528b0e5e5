# papers/emocred-react on LIAR's six ratings, with the paper's six-class settings.
extends: papers/emocred-react
trainer.max_epochs: 24
model: {units: 175, dropout: 0.5}
data:
  batch_size: 64
  tasks.politifact: {corpus: liar, target: rating}
