# The emotion-only model: a random forest on EIN's lexicon features.
extends: papers/ein-news
model.classical.kind: forest
