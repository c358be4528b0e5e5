# The paper's ablation set C: affective features.
extends: papers/stance-svm
data.tasks.rumoureval2017_stance.signals: [dal, anew, emolex]
