# RumourEval 2017: the stance of each post and the veracity of each thread, on the official splits.
trainer:
  average_last: 0.5
  val_check_interval: 3.0  # only at the end: a validation set with 11 denials cannot choose a checkpoint
data:
  temperature: null
  max_replies: 4
  tasks:
    rumoureval2017_stance: {corpus: rumoureval2017, target: stance}
    rumoureval2017_veracity: {corpus: rumoureval2017, target: veracity, batch_size: 8, weight: 0.5}
