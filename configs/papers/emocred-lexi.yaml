# emoCred with emoLexi: the counts of each lexicon's emotion words.
extends: papers/emocred-lstm
trainer.max_epochs: 16
model.units: 128
data:
  batch_size: 64
  signals:
    emolex: {columns: [anger, anticipation, disgust, fear, joy, sadness, surprise, trust]}
    sentisense: {kind: word_table, path: sentisense.csv}
  tasks.politifact.signals:
    - emolex
    - emosenticnet
    # - sentisense
