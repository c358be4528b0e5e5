# The paper's ablation set K: all features, which is the final system.
extends: papers/stance-svm
