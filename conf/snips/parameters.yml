corpus:
  source: snips

experiment:
  strategies: [random, default]
  initial: [0.01]
  initial_strategy: cover
  quick_size: 10
  rounds: 3
  n_seeds: 3
