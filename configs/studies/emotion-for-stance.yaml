# For `ablate`: stance with emotion as a second task and as a lexicon signal, on an encoder that is quick on a CPU.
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
  tasks:
    stance: {corpus: rumoureval2017, target: stance, signals: [emolex]}
    goemotions: {target: ekman, examples_per_epoch: 4000}
