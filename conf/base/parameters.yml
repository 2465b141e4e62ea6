# docs/configuration.md describes every parameter. One that is left out takes the code's default,
# which for `strategies`, `initial` and `rounds` is not the value below.

corpus:
  source: demo                  # or snips, atis; read when `train` is null
  train: null                   # your own labelled corpus, in any format
  test: null                    # null: a fifth of `train`, sharing no text with the pool

experiment:
  recipe: fast                  # or paper
  tasks: [joint]                # joint, intent, slot
  losses: [ce, vat]
  strategies: [random, default] # `default` is herding; more in docs/method.md
  initial: [0.02]               # a share below 1, a count from 2, or `all`
  initial_strategy: random      # cover: the cold start; stratified: one of each gold intent
  rounds: 1                     # each adds `query_size` labels
  query_size: null              # null: as many as the initial set
  quick_size: null              # 10: query as the labelling page does, with the quick learner
  n_seeds: 3                    # the fewest that give an interval

labelling:
  query_size: 100               # the held-out share included
  format: xlsx                  # csv, label_studio
  held_out_share: 0.2
  out_of_scope: out_of_scope    # or the name that your labels already have for such a text
  target_precision: 0.9         # of the accepted answers, for the threshold that the report advises

discover:
  n_groups: null                # null: chosen from the data

model:
  encoder: auto                 # by the pool's language; or a name on Hugging Face, or a folder

compute:
  device: auto                  # cpu, cuda, cuda:1
  workers: null                 # null: one for each core, or for each GPU
  threads: null                 # null: encode on up to 8 cores, and train a round on one
  scheduler: null               # a Dask scheduler, such as tcp://127.0.0.1:8786
