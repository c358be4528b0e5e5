# "Exploring the Role of Emotions in Arabic Rumor Detection in Social Media" (2023): news and comments, their
# emotions and the gap between them, user and content features, and a dense layer.
# For AraBERT-Twitter: --encoder aubmindlab/bert-base-arabertv02-twitter
# For the other poolings: --model.pooling last4_concat or last4_mean
trainer: {max_epochs: 50, patience: 5}
model:
  encoder: UBC-NLP/MARBERT
  head: {units: 1024, activation: relu, context_units: 0}
  learning_rate: 1.0e-6
  head_rate_factor: 1
  warmup: 0
  decay: false
data:
  batch_size: 4
  signals:
    emolex: {kind: emolex_arabic, measure: frequency, posts: dual}
    user: {posts: both}
    content: {posts: both}
    # The paper reads English lexicons on a translation, and the probabilities of AraNet and CAMeL.
    translated: {kind: emolex, text_column: english, measure: frequency, posts: dual}
    senticnet: {kind: word_table, path: senticnet.csv, text_column: english, measure: frequency, posts: dual}
    camel: {kind: model, path: CAMeL-Lab/bert-base-arabic-camelbert-da-sentiment, posts: dual}
    aranet: {kind: model, path: aranet/emotion, posts: dual}
  tasks:
    rumour:
      corpus: events
      cleaning: arabic
      class_balance: 0
      signals:
        - emolex
        - user
        - content
        # - translated
        # - senticnet
        # - camel
        # - aranet
