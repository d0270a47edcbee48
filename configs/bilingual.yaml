# PAL: learn a policy on English, and transfer it to German, Dutch and Spanish.
# The bundled sample is generated and model-labelled. For real corpora, add:
#   --data.sources '[uner/da_ddt]' --data.targets '[uner/pt_bosque]'
seed_everything: 0
model:
  class_path: lightdal.DQNModule
  init_args:
    players: 2
data:
  class_path: lightdal.TransferDataModule
  init_args:
    sources: [sample/en]
    targets: [sample/de, sample/nl, sample/es]
    budget: 100
    seeds: 5
    jobs: 2
trainer:
  default_root_dir: runs/bilingual
  max_epochs: 15 # Of two episodes each.
  accelerator: cpu
  enable_progress_bar: false
  enable_model_summary: false
  callbacks:
    - class_path: lightning.pytorch.callbacks.ModelCheckpoint
      init_args:
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
