# The feature-based setting: the encoder is not trained.
extends: papers/arabic-rumor
model: {freeze_encoder: true, learning_rate: 1.0e-4}
