# For `test --first_replies`: rumour or not, on an event that training has not seen.
extends: studies/emotion-for-stance
trainer.max_epochs: 1
data:
  max_replies: 4
  tasks:
    goemotions: null
    stance: null
    pheme: {batch_size: 16, examples_per_epoch: 2400}
