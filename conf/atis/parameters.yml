corpus:
  source: atis

experiment:
  strategies: [random, default]
  initial: [0.025]
  initial_strategy: cover
  quick_size: 10
  rounds: 3
  n_seeds: 3

model:
  paper:
    vectors: atis_fasttext
    epochs: 100
    ce_batch_size: 16
