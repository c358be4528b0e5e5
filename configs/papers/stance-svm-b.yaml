# The paper's ablation set B: conversational features.
extends: papers/stance-svm
data.tasks.rumoureval2017_stance.signals: [conversation]
