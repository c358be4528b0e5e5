# Veracity from the replies' mean predicted stance alone. A head that reads the text learns the training events by heart.
# --encoder, --epochs and the other network settings reach the stage.
trainer.average_last: 0.5
model:
  classical: {kind: logistic, c: 0.1}
  pooling: mean
  learning_rate: 6.0e-5
data:
  signals.stances: {kind: model, path: stage://stance, posts: replies}
  tasks:
    veracity: {corpus: rumoureval2019, target: veracity, signals: [stances], class_balance: 1}
stages:
  stance:
    data.tasks.stance: {corpus: rumoureval2019, target: stance}
