# All three heads on the bundled sample, with a small encoder. It needs no corpus and no GPU.
trainer:
  max_epochs: 4
model:
  encoder: sentence-transformers/all-MiniLM-L6-v2
  pooling: mean
  learning_rate: 1.0e-4
  head_rate_factor: 20
data:
  batch_size: 16
  tasks:
    emotion: {corpus: sample, target: emotion}
    stance: {corpus: sample, target: stance}
    credibility: {corpus: sample, target: label, batch_size: 8}
