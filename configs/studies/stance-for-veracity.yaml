# For `ablate`: the veracity of rumours from new events, with stance as a second task.
extends: studies/emotion-for-stance
data:
  max_replies: 8
  tasks:
    goemotions: null
    stance: {corpus: rumoureval2019, signals: null}
    veracity: {corpus: rumoureval2019, target: veracity, batch_size: 8}
