# Rebuilds the PAL policy that comes with lightdal, from CC BY and CC BY-SA corpora alone.
# The files of runs/shipped_policy/policy belong in lightdal/pal/shipped/sentences.
# For lightdal/pal/shipped/tokens, add: --data.unit tokens --data.budget 4000
seed_everything: 0
model:
  class_path: lightdal.DQNModule
  init_args:
    players: 2
    transfer: true
data:
  class_path: lightdal.TransferDataModule
  init_args:
    sources: [uner/da_ddt, uner/pt_bosque, wnut17]
trainer:
  default_root_dir: runs/shipped_policy
  max_epochs: 10 # Of two episodes each.
  accelerator: cpu
  enable_progress_bar: false
  enable_model_summary: false
  callbacks:
    - class_path: lightning.pytorch.callbacks.ModelCheckpoint
      init_args:
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
