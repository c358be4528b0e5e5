# FOREAL with each repeated title kept once.
extends: papers/foreal
data.corpora.isot.subset: [distinct]
