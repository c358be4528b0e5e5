# emoCred with emoInt: the summed intensity of four emotions.
extends: papers/emocred-lstm
model.units: 128
data:
  batch_size: 64
  signals.nrc_intensity.columns: [anger, fear, joy, sadness]
  tasks.politifact.signals: [nrc_intensity]
