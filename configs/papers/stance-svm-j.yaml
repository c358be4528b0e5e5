# The paper's ablation set J: F + D.
extends: papers/stance-svm
data.tasks.rumoureval2017_stance.signals: [structure, dal, anew, emolex, dialogue_acts]
