# Giachanou, Rosso and Crestani (2021): the LSTM-text baseline, which the emoCred recipes build on.
# For the paper's vectors: --encoder glove.6B.300d.txt
trainer:
  max_epochs: 48
  patience: null
  gradient_clip_val: null
model:
  encoder: sentence-transformers/all-MiniLM-L6-v2
  architecture: lstm
  units: 50
  dropout: 0.5
  head: {activation: relu, signal_units: 32}
  learning_rate: 0.002
  head_rate_factor: 1
  warmup: 0
  decay: false
data:
  batch_size: 128
  tasks:
    politifact: {corpus: popat, target: binary, class_balance: 0}
