# emoLexi with the emotions that false rumours are said to stir.
extends: papers/emocred-lexi
data.signals:
  emolex.columns: [fear, disgust, surprise]
  emosenticnet.columns: [fear, disgust, surprise]
