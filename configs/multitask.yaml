# One English encoder for emotion, credibility and stance. The large corpora's share of an epoch is capped.
trainer:
  max_epochs: 3
model:
  encoder: FacebookAI/roberta-base
  learning_rate: 3.0e-5
data:
  batch_size: 32
  max_replies: 8
  tasks:
    goemotions: {target: ekman, examples_per_epoch: 6000}
    liar: {target: rating, examples_per_epoch: 7000}
    fakenewsnet: {examples_per_epoch: 4000}
    rumoureval2017_stance: {corpus: rumoureval2017, target: stance}
    rumoureval2017_veracity: {corpus: rumoureval2017, target: veracity, batch_size: 4, weight: 0.5}
