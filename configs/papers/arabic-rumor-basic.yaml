# News and comments with their emotions, without the gap.
extends: papers/arabic-rumor-gap
data.signals.emolex.posts: both
