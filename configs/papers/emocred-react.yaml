# emoCred with emoReact: a CNN first learns how strongly Facebook's readers react, as in papers/emoreact-cnn.
extends: papers/emocred-lstm
trainer.max_epochs: 32
model: {units: 64, dropout: 0.3}
data:
  batch_size: 32
  signals.reactions: {kind: model, path: stage://reactions}
  tasks.politifact.signals: [reactions]
stages:
  reactions:
    trainer: {max_epochs: 2, val_check_interval: 0.2}
    model: {architecture: cnn, units: 64, dropout: 0.5}
    data:
      batch_size: 64
      tasks:
        love: {corpus: facebook_reactions, target: love}
        joy: {corpus: facebook_reactions, target: joy}
        surprise: {corpus: facebook_reactions, target: surprise}
        sadness: {corpus: facebook_reactions, target: sadness}
        anger: {corpus: facebook_reactions, target: anger}
