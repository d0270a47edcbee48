# The PAL paper's cold start, with German as the target.
# For its other pair, add: --data.sources '[conll2002/es]'
# Needs the CoNLL corpora under LIGHTDAL_DATA.
seed_everything: 0
model:
  class_path: lightdal.DQNModule
  init_args:
    fine_tune: false
    target_window: 12 # The best of the whole pool are its oddities.
    shortlist: 20
    reward: log-loss
    reward_sentences: 1000
data:
  class_path: lightdal.TransferDataModule
  init_args:
    pretrain: conll2003/en
    sources: [conll2002/nl]
    targets: [conll2003/de]
    head: rnn
    effort: good # A small RNN chooses. The scored tagger starts from one on richer features.
    query_size: 200
    scheme: io
    reward_split: test # testb
    report_split: dev # testa
    budget: 200
    seeds: 10
    jobs: 2
trainer:
  default_root_dir: runs/paper/cold_start_de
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
