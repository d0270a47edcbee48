# LEAQI: a gazetteer answers where it can, and the expert is asked about the rest.
# The bundled sample is generated and model-labelled. For a real corpus, add:
#   --data.pool uner/da_ddt --data.guide gazetteer:PATH
seed_everything: 0
model:
  class_path: lightdal.LeaqiModule
  init_args:
    b: 0.5
data:
  class_path: lightdal.StreamDataModule
  init_args:
    pool: sample/en # It brings a gazetteer.
    baselines:
      [dagger, active-dagger, dagger-feat, active-dagger-feat, leaqi-no-tasting, leaqi-noisy,
       margin-threshold, frugal]
    seeds: 5
    jobs: 2
trainer:
  default_root_dir: runs/leaqi
  max_epochs: -1 # It stops after one pass, even one that was cut short and resumed.
  accelerator: cpu
  enable_progress_bar: false
  enable_model_summary: false
  callbacks: # One file, written during the pass and at its end.
    - class_path: lightning.pytorch.callbacks.ModelCheckpoint
      init_args:
        filename: last
        enable_version_counter: false
        every_n_train_steps: 2000
    - class_path: lightning.pytorch.callbacks.ModelCheckpoint
      init_args:
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
