# emoReact with a bidirectional LSTM.
extends: papers/emoreact-lstm
model.architecture: bilstm
