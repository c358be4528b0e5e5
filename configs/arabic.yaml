# The public Arabic corpora: ArCOV19's rumours, AuSTR's stances and Emotional Tone's emotions.
# To add your own events with replies: --data.tasks.events.cleaning arabic --data.tasks.events.batch_size 4
model:
  encoder: UBC-NLP/MARBERT
  learning_rate: 2.0e-5
data:
  batch_size: 16
  tasks:
    arcov19: {cleaning: arabic}
    austr: {target: stance}
    emotional_tone: {examples_per_epoch: 4000}
