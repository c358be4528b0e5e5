# The FNR baseline: RoBERTa trained on the titles themselves.
extends: papers/foreal-emotions
trainer.max_epochs: 3
data.tasks:
  emotion: null
  isot: {lowercase: true, class_balance: 0}
