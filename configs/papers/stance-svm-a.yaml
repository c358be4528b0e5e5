# The paper's ablation set A: structural features.
extends: papers/stance-svm
data.tasks.rumoureval2017_stance.signals: [structure]
