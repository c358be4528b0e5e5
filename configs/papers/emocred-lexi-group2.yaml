# emoLexi with the emotions that true rumours are said to stir.
extends: papers/emocred-lexi
data.signals:
  emolex.columns: [joy, sadness, trust, anticipation]
  emosenticnet.columns: [joy, sadness]
