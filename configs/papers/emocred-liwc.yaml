# The LSTM-text-LIWC baseline. LIWC is proprietary: put your .dic file in <data root>/lexicons/liwc.
extends: papers/emocred-lstm
data.tasks.politifact.signals: [liwc]
