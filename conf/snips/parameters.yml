corpus:
  source: snips

experiment:
  strategies: [random, entropy]
  initial: [0.01]
  rounds: 3
  n_seeds: 3
