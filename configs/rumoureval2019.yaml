# RumourEval 2019: the stance of each post and the veracity of each thread, on the official splits.
trainer:
  max_epochs: 4
model:
  learning_rate: 2.5e-5
data:
  max_replies: 8
  tasks:
    rumoureval2019_stance: {corpus: rumoureval2019, target: stance}
    rumoureval2019_veracity: {corpus: rumoureval2019, target: veracity, batch_size: 8, weight: 0.5}
