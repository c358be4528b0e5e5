# emoReact with an LSTM.
extends: papers/emoreact-cnn
trainer.max_epochs: 6
model: {architecture: lstm, optimizer: rmsprop}
