# The PAL paper's multilingual setting, with Spanish as the target.
# Needs the CoNLL corpora under LIGHTDAL_DATA.
seed_everything: 0
model:
  class_path: lightdal.DQNModule
  init_args:
    players: 2
data:
  class_path: lightdal.TransferDataModule
  init_args:
    sources: [conll2003/en, conll2003/de, conll2002/nl]
    targets: [conll2002/es]
    scheme: io
    reward_split: test # testb
    report_split: dev # testa
    budget: 200
    seeds: 10
    jobs: 2
trainer:
  default_root_dir: runs/paper/multilingual_es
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
