_corpus: &corpus {type: viraal_pipeline.datasets.corpora.CorpusDataset, versioned: true}
_table: &table {type: viraal_pipeline.datasets.results.TableDataset, versioned: true}
_json: &json {type: viraal_pipeline.datasets.results.JSONDataset, versioned: true}
_figure: &figure {type: viraal_pipeline.datasets.results.FigureDataset, versioned: true}
_model: &model {type: viraal_pipeline.datasets.models.ModelDataset, versioned: true}

raw_corpus:
  type: viraal_pipeline.datasets.corpora.SourceDataset
  path: data/01_raw
  corpus: ${parameters:corpus}
  metadata: {kedro-viz: {layer: raw}}

# Encoded texts, finished trials and checkpoints. Safe to delete between runs.
workbench:
  type: viraal_pipeline.datasets.models.WorkbenchDataset
  path: data/04_feature/cache
  downloads: {path: data/01_raw/public}
  metadata: {kedro-viz: {layer: primary}}

corpus_summary:
  <<: *json
  filepath: data/02_intermediate/corpus_summary.json
  metadata: {kedro-viz: {layer: primary}}

# Lets a later stage check that it has the same corpus, without seeing the summary's label counts.
corpus_hash:
  <<: *json
  filepath: data/03_primary/corpus_hash.json
  metadata: {kedro-viz: {layer: primary}}

# The known values and synonyms that the training file lists for its slots.
corpus_values:
  <<: *json
  filepath: data/03_primary/corpus_values.json
  metadata: {kedro-viz: {layer: primary, preview: false}}

# Text only. Its labels are in gold_labels, which trials see only through the simulated annotator.
pool:
  <<: *corpus
  filepath: data/03_primary/pool.jsonl
  metadata: {kedro-viz: {layer: primary}}

gold_labels:
  <<: *corpus
  filepath: data/03_primary/gold_labels.jsonl
  metadata: {kedro-viz: {layer: primary}}

validation:
  <<: *corpus
  filepath: data/03_primary/validation.jsonl
  metadata: {kedro-viz: {layer: primary}}

test:
  <<: *corpus
  filepath: data/03_primary/test.jsonl
  metadata: {kedro-viz: {layer: primary}}

trials:
  <<: *table
  filepath: data/05_model_input/trials.csv
  metadata: {kedro-viz: {layer: model_input}}

# Names the pool's features in the cache.
encoded_pool:
  <<: *json
  filepath: data/04_feature/encoded_pool.json
  metadata: {kedro-viz: {layer: model_input}}

initial_sets:
  <<: *table
  filepath: data/05_model_input/initial_sets.csv
  metadata: {kedro-viz: {layer: model_input}}

initial_labels:
  <<: *corpus
  filepath: data/05_model_input/initial_labels.jsonl
  metadata: {kedro-viz: {layer: model_input}}

# A row for each trained model, with the key of its weights in the trial cache.
initial_models:
  <<: *table
  filepath: data/06_models/initial_models.csv
  metadata: {kedro-viz: {layer: initial_models}}

queried_ids:
  <<: *table
  filepath: data/07_model_output/queried_ids.csv
  metadata: {kedro-viz: {layer: model_output}}

all_labels:
  <<: *corpus
  filepath: data/07_model_output/all_labels.jsonl
  metadata: {kedro-viz: {layer: model_output}}

models:
  <<: *table
  filepath: data/06_models/models.csv
  metadata: {kedro-viz: {layer: final_models}}

experiment_model:
  <<: *model
  filepath: data/06_models/experiment_model
  metadata: {kedro-viz: {layer: reporting}}

results:
  <<: *table
  filepath: data/08_reporting/results.csv
  metadata: {kedro-viz: {layer: reporting}}

label_scores:
  <<: *table
  filepath: data/08_reporting/label_scores.csv
  metadata: {kedro-viz: {layer: reporting}}

loss_curves:
  <<: *table
  filepath: data/08_reporting/loss_curves.csv
  metadata: {kedro-viz: {layer: reporting}}

summary:
  <<: *table
  filepath: data/08_reporting/summary.csv
  metadata: {kedro-viz: {layer: reporting}}

label_savings:
  <<: *table
  filepath: data/08_reporting/label_savings.csv
  metadata: {kedro-viz: {layer: reporting}}

learning_curves:
  <<: *figure
  filepath: data/08_reporting/learning_curves.png
  save_args: {dpi: 110}
  metadata: {kedro-viz: {layer: reporting}}

# From here on, label_round. The labelling page uses the same pool, scheme and store.

pool_files:
  type: viraal_pipeline.datasets.labelling.PoolDataset
  path: data/01_raw/pool
  labelling: ${parameters:labelling}
  metadata: {kedro-viz: {layer: raw}}

label_files:
  type: viraal_pipeline.datasets.labelling.LabelFilesDataset
  path: data/01_raw/labels
  labelling: ${parameters:labelling}
  metadata: {kedro-viz: {layer: raw}}

label_scheme:
  type: viraal_pipeline.datasets.labelling.SchemeDataset
  path: conf/base/label_scheme.yml
  metadata: {kedro-viz: {layer: raw}}

label_studio:
  type: viraal_pipeline.datasets.labelling.LabelStudioDataset
  credentials: label_studio
  metadata: {kedro-viz: {layer: raw}}

_to_label: &to_label {path: data/07_model_output/to_label}
_to_review: &to_review {path: data/07_model_output/to_review}
_model_folder: &model_folder data/06_models/model

# Every label that people gave. Back this file up.
# A round's outputs `label_store_with_answers`, `_with_batch` and `_with_round` are this entry too.
label_store:
  type: viraal_pipeline.datasets.labelling.DeskDataset
  path: data/03_primary/labels.sqlite
  round_models: {path: data/06_models/rounds}
  model: {path: *model_folder}
  to_label: *to_label
  to_review: *to_review
  metadata: {kedro-viz: {layer: primary}}

# What one step of a round hands to the next. It holds users' text, so it stays off the disk.
"round_{step}":
  type: MemoryDataset
  copy_mode: assign

model:
  <<: *model
  filepath: *model_folder
  metadata: {kedro-viz: {layer: final_models}}

to_label:
  <<: *to_label
  type: viraal_pipeline.datasets.labelling.SheetsDataset
  metadata: {kedro-viz: {layer: reporting}}

to_review:
  <<: *to_review
  type: viraal_pipeline.datasets.labelling.SheetsDataset
  metadata: {kedro-viz: {layer: reporting}}

round_report:
  type: viraal_pipeline.datasets.labelling.PageDataset
  filepath: data/08_reporting/round_report.html
  versioned: true
  metadata: {kedro-viz: {layer: reporting}}

# From here on, discover.

"discover_{step}":
  type: MemoryDataset
  copy_mode: assign

# It holds users' text.
groups:
  type: viraal_pipeline.datasets.labelling.GroupsDataset
  filepath: data/08_reporting/groups.csv
  versioned: true
  metadata: {kedro-viz: {layer: reporting}}
