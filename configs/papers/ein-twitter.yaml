# EIN's Twitter setting, split by account. Give --train_file a table with the columns text, label and account.
extends: papers/ein
model: {units: 180, train_vectors: true, optimizer: rmsprop, head: {units: 60, signal_units: 100}}
data:
  batch_size: 64
  corpora.table: {columns.group: account, split.validation: 0.16}
  tasks.news.corpus: table
