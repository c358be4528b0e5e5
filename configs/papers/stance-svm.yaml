# Pamungkas, Basile and Patti (2018): an RBF SVM on the paper's final 17 features.
model.classical: {kind: svm, c: 1}
data:
  signals:
    dal: {columns: [activation]}
    anew: {columns: [dominance]}
    emolex: {columns: [negative, fear]}
    # Our own short word lists stand in for LIWC's categories of the same names.
    dialogue_acts:
      columns: [assent, cause, certain, sad]
      # kind: liwc
  tasks:
    rumoureval2017_stance:
      corpus: rumoureval2017
      target: stance
      class_balance: 0
      signals: [structure, conversation, dal, anew, emolex, dialogue_acts]
