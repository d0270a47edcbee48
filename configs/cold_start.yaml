# PAL's cold start: a tagger from one language, a policy from a second, and one batch on a third.
# The bundled sample is generated and model-labelled. For real corpora, add:
#   --data.sources '[uner/da_ddt]' --data.targets '[uner/pt_bosque]'
seed_everything: 0
model:
  class_path: lightdal.DQNModule
  init_args:
    fine_tune: false
    target_window: 12 # The best of the whole pool are its oddities.
    shortlist: 20
    reward: log-loss
    reward_sentences: 400
data:
  class_path: lightdal.TransferDataModule
  init_args:
    pretrain: sample/en
    sources: [sample/de]
    targets: [sample/nl, sample/es]
    head: rnn
    effort: good # A small RNN chooses. The scored tagger starts from one on richer features.
    budget: 100
    query_size: 100
    seeds: 5
    jobs: 2
trainer:
  default_root_dir: runs/cold_start
  max_epochs: 10 # Episodes.
  accelerator: cpu
  enable_progress_bar: false
  enable_model_summary: false
  callbacks:
    - class_path: lightning.pytorch.callbacks.ModelCheckpoint
      init_args:
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
