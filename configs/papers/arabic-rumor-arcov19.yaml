# The news branch with emotions on ArCOV19-Rumors, which has Arabic text but no replies or users.
extends: papers/arabic-rumor-gap
trainer.max_epochs: 3
model: {learning_rate: 2.0e-5, warmup: 0.1, decay: true}
data:
  batch_size: 16
  signals.emolex.posts: sources
  tasks.rumour.corpus: arcov19
