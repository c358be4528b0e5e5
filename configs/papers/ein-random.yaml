# The baseline that picks one of the five classes at random.
extends: papers/ein-majority
model.classical.kind: random
data.tasks.news.class_balance: 1
