# LIAR's six ratings from the statement alone. For true against false: --data.tasks.liar.target binary
model:
  learning_rate: 2.5e-5
data:
  tasks:
    liar: {target: rating}
