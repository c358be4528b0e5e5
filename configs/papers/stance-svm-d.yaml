# The paper's ablation set D: dialogue acts.
extends: papers/stance-svm
data.tasks.rumoureval2017_stance.signals: [dialogue_acts]
