# FOREAL: a random forest on the emotion model's probabilities for each ISOT title.
# --encoder, --epochs and the other network settings reach the stage. For the paper's 10 folds: --folds 10
extends: papers/foreal-emotions
model.classical: {kind: forest, trees: 100}
data:
  signals.emotions: {kind: model, path: stage://emotions}
  tasks:
    emotion: null
    isot: {signals: [emotions], lowercase: true, class_balance: 0}
stages:
  emotions:
    data.tasks.emotion: {corpus: balanced_emotions, target: emotion, lowercase: true, class_balance: 0}
