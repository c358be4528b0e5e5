# EIN on five classes: satire, hoax, propaganda, clickbait and real news, each cut to 300 words.
extends: papers/ein
model: {units: 90, dropout: 0.1, head: {units: 60, signal_units: 320, signal_dropout: 0.5}}
data: {batch_size: 64, max_length: 512, corpora.news.format: false_information}
