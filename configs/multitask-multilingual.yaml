# PolitiFact, FakeNewsNet, RumourEval and Arabic rumours together, with emotions in both languages.
extends: multitask
model:
  encoder: FacebookAI/xlm-roberta-base
  learning_rate: 2.0e-5
data:
  tasks:
    arcov19: {cleaning: arabic}
    austr: {target: stance}
    emotional_tone: {examples_per_epoch: 4000}
