# Rebuilds the ranker that comes with lightdal, from CC BY and CC BY-SA corpora alone.
# The files of runs/shipped_ranker/policy belong in lightdal/ranker/shipped.
seed_everything: 0
model:
  class_path: lightdal.RankerModule
  init_args:
    sentence_budget: 200
    token_budget: 4000
    sparse: true
data:
  class_path: lightdal.TransferDataModule
  init_args:
    sources: [uner/da_ddt, uner/pt_bosque, uner/hr_set, wnut17, bc5cdr]
    effort: good
trainer:
  default_root_dir: runs/shipped_ranker
  max_epochs: 15 # Generations.
  accelerator: cpu
  enable_progress_bar: false
  enable_model_summary: false
  callbacks:
    - class_path: lightning.pytorch.callbacks.ModelCheckpoint
      init_args:
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
