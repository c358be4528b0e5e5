# RumourEval 2017: the stance of each post and the veracity of each thread, on the official splits.
trainer:
  max_epochs: 4
model:
  learning_rate: 2.5e-5
data:
  max_replies: 8
  tasks:
    rumoureval2017_stance: {corpus: rumoureval2017, target: stance}
    rumoureval2017_veracity: {corpus: rumoureval2017, target: veracity, batch_size: 8, weight: 0.5}
