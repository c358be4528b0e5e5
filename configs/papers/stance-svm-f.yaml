# The paper's ablation set F: A + C.
extends: papers/stance-svm
data.tasks.rumoureval2017_stance.signals: [structure, dal, anew, emolex]
