# FOREAL with five emotions.
extends: papers/foreal
stages.emotions.data.tasks.emotion.label_map: {neutral: null, surprise: null}
