# The paper's ablation set H: E + C.
extends: papers/stance-svm
data.tasks.rumoureval2017_stance.signals: [structure, conversation, dal, anew, emolex]
