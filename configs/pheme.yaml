# Rumour or not, tested on an event that training has not seen.
# To choose that event: --data.corpora.pheme.split.test_groups ferguson
model:
  learning_rate: 2.0e-5
data:
  batch_size: 16
  max_replies: 8
  tasks:
    pheme: {}
