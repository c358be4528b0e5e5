# For `ablate`: emoCred's claims, with emotion as a second task and as a lexicon signal.
extends: studies/emotion-for-stance
data.tasks:
  stance: null
  politifact: {corpus: popat, target: binary, batch_size: 16, signals: [emolex]}
