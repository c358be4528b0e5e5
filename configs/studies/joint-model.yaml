# For benchmarks/joint.py: `multitask` on a quick encoder, with shares that stay the same when a task is left out.
extends: multitask
trainer:
  max_epochs: 2
  average_last: 0.5
  val_check_interval: 2.0
model:
  encoder: sentence-transformers/all-MiniLM-L6-v2
  pooling: mean
  learning_rate: 1.0e-4
data:
  temperature: null
  max_replies: 4
