# The paper's whole grid on SNIPS. Cut it down with --params.
corpus:
  source: snips

experiment:
  recipe: paper
  tasks: [intent, slot, joint]
  losses: [ce, vat]
  strategies: [random, entropy]
  initial_strategy: stratified
  rounds: 1
  n_seeds: 8
  all_labels_line: true
  # Figure 3, by active_learning.
  initial: [0.01, 0.02, 0.03, 0.04, 0.05, 0.1, 0.2]
  # Figure 2, by low_data, unless --params names experiment.initial.
  regimes: ${runtime_params:experiment.initial, [0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, all]}

model:
  paper:
    vectors: null  # derived from the encoder; name a FastText .vec file to match the paper
    epochs: 64
    ce_batch_size: 64
