# The paper's ablation set G: A + D.
extends: papers/stance-svm
data.tasks.rumoureval2017_stance.signals: [structure, dialogue_acts]
