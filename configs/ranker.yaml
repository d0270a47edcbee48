# Search for a ranker on English and German, and compare it on Dutch and Spanish.
# The bundled sample is generated and model-labelled. For real corpora, add:
#   --data.sources '[uner/da_ddt]' --data.targets '[uner/pt_bosque]'
seed_everything: 0
model:
  class_path: lightdal.RankerModule
data:
  class_path: lightdal.TransferDataModule
  init_args:
    sources: [sample/en, sample/de]
    targets: [sample/nl, sample/es]
    budget: 100
    query_size: 5
    baselines: [random, entropy, mnlp, variance]
    seeds: 5
    jobs: 2
trainer:
  default_root_dir: runs/ranker
  max_epochs: 10 # Generations.
  accelerator: cpu
  enable_progress_bar: false
  enable_model_summary: false
  callbacks:
    - class_path: lightning.pytorch.callbacks.ModelCheckpoint
      init_args:
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
