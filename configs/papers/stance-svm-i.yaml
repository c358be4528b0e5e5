# The paper's ablation set I: E + D.
extends: papers/stance-svm
data.tasks.rumoureval2017_stance.signals: [structure, conversation, dialogue_acts]
