# papers/emocred-lexi on LIAR's six ratings, with the paper's six-class settings.
extends: papers/emocred-lexi
trainer.max_epochs: 32
model: {units: 100, dropout: 0.3}
data:
  batch_size: 128
  tasks.politifact: {corpus: liar, target: rating}
