corpus:
  source: atis

experiment:
  strategies: [random, entropy]
  initial: [0.025]
  rounds: 3
  n_seeds: 3

model:
  paper:
    vectors: atis_fasttext
    epochs: 100
    ce_batch_size: 16
