# The paper's ablation set E: A + B.
extends: papers/stance-svm
data.tasks.rumoureval2017_stance.signals: [structure, conversation]
