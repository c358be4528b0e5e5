# RumourEval 2019: the stance of each post and the veracity of each thread, on the official splits.
trainer:
  average_last: 0.5
model:
  pooling: mean
  learning_rate: 6.0e-5
data:
  temperature: null
  max_replies: 4
  tasks:
    rumoureval2019_stance: {corpus: rumoureval2019, target: stance}
    rumoureval2019_veracity: {corpus: rumoureval2019, target: veracity, batch_size: 8, weight: 0.5}
