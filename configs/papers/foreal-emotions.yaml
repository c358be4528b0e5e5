# Kolev, Weiss and Spanakis (2022): FOREAL's emotion model alone, on its balanced corpus of seven emotions.
trainer.max_epochs: 10
model: {learning_rate: 2.0e-5, head_rate_factor: 1, warmup: 0, dropout: 0.3}
data:
  batch_size: 16
  corpora.balanced_emotions.split: {validation: 0.1, test: 0.1}
  tasks.emotion: {corpus: balanced_emotions, target: emotion, lowercase: true, class_balance: 0}
