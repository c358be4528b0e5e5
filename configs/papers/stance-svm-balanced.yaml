# The stance SVM with every class weighing the same in training.
extends: papers/stance-svm
data.tasks.rumoureval2017_stance.class_balance: 1
