corpus:
  source: snips

experiment:
  initial: [0.01]
  rounds: 3
  n_seeds: 3
