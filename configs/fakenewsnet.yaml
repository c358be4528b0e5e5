# FakeNewsNet's titles. For one site: --data.corpora.fakenewsnet.subset politifact
# For the crawled articles: --data.corpora.fakenewsnet.content article --data.max_length 512
model:
  learning_rate: 2.5e-5
data:
  tasks:
    fakenewsnet: {}
