# LIAR with the speaker, party and context before each statement. Its scores are not those of the text alone.
extends: liar
data.corpora.liar.content: speaker
