# Ghanem, Rosso and Rangel (2020): the Emotionally-Infused Network on the Stop Clickbait headlines.
# For the paper's vectors: --encoder GoogleNews-vectors-negative300.bin.gz. For its 10 folds: --folds 10
trainer:
  max_epochs: 10
  patience: 2
  gradient_clip_val: null
model:
  encoder: sentence-transformers/all-MiniLM-L6-v2
  architecture: lstm
  pooling: attention
  units: 120
  dropout: 0.2
  head: {units: 120, activation: relu, signal_units: 60, signal_dropout: 0.2}
  learning_rate: 0.001
  head_rate_factor: 1
  weight_decay: 0
  warmup: 0
  decay: false
data:
  batch_size: 32
  signals:
    emolex: {measure: frequency, columns: [anger, anticipation, disgust, fear, joy, sadness, surprise, trust]}
    emosenticnet: {measure: frequency}
    empath: {measure: frequency, columns: [love, joy, surprise, anger, sadness, fear]}
    liwc: {measure: frequency, columns: [sad, anger, posemo, negemo]}
    sentisense: {kind: word_table, path: sentisense.csv, measure: frequency}
  corpora.news: {format: clickbait, split: {validation: 0.16}}
  tasks:
    news:
      lowercase: true  # capitals alone give clickbait away
      class_balance: 0
      signals:
        - emolex
        - emosenticnet
        - empath
        # - liwc
        # - sentisense
