# emoReact: low, average or high for each of five reactions to a news post.
# An epoch passes over the posts once for each reaction, so two equal the paper's ten.
extends: papers/emocred-lstm
trainer: {max_epochs: 2, val_check_interval: 0.2}
model: {architecture: cnn, units: 64}
data:
  batch_size: 64
  tasks:
    politifact: null
    love: {corpus: facebook_reactions, target: love}
    joy: {corpus: facebook_reactions, target: joy}
    surprise: {corpus: facebook_reactions, target: surprise}
    sadness: {corpus: facebook_reactions, target: sadness}
    anger: {corpus: facebook_reactions, target: anger}
