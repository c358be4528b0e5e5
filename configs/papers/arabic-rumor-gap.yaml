# News and comments with their emotions and the gap, without user and content features.
extends: papers/arabic-rumor
data.tasks.rumour.signals: [emolex]
