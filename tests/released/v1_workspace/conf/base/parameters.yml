# docs/configuration.md describes every parameter. One that is left out takes the code's default,
# which for `initial`, `rounds` and `n_seeds` is not the value below.

corpus:
  source: demo                  # or snips, atis; read when `train` is null
  train: null                   # your own labelled corpus, in any format
  test: null                    # null: a fifth of `train`, sharing no text with the pool

experiment:
  recipe: fast                  # or paper
  tasks: [joint]                # joint, intent, slot
  losses: [ce, vat]
  strategies: [random, entropy] # more in docs/method.md; `default` names the best one
  initial: [0.02]               # a share below 1, a count from 2, or `all`
  initial_strategy: random      # cover: the cold start; stratified: one of each gold intent
  rounds: 2                     # each adds `query_size` labels
  query_size: null              # null: as many as the initial set
  n_seeds: 2

labelling:
  query_size: 100               # the held-out share included
  format: xlsx                  # csv, label_studio
  held_out_share: 0.2

model:
  encoder: intfloat/e5-small-v2 # a name on Hugging Face, or a folder

compute:
  device: auto                  # cpu, cuda, cuda:1
  workers: null                 # null: one for each core, or for each GPU
  scheduler: null               # a Dask scheduler, such as tcp://127.0.0.1:8786
