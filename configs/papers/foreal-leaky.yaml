# FOREAL on the untouched titles, split at random with copies on both sides. It shows how far that inflates a score.
extends: papers/foreal
data: {keep_leaks: true, corpora.isot: {subset: [verbatim], split.by: random}}
