# The full model on PHEME, which has the same shape in English. It has 14 times the threads, so fewer epochs do.
extends: papers/arabic-rumor
trainer.max_epochs: 3
model: {encoder: FacebookAI/roberta-base, learning_rate: 2.0e-5, warmup: 0.1, decay: true}
data:
  batch_size: 16
  max_replies: 8
  signals.emolex.kind: emolex
  tasks.rumour: {corpus: pheme, cleaning: social}
