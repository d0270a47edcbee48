# LEAQI and ActiveDAgger as b falls, beside a plain threshold, on the data of leaqi_ner.yaml.
# Needs the authors' files (github.com/xkianteb/leaqi) in LIGHTDAL_DATA/heuristics/leaqi.
# Their columns are the word, the heuristic's tag and the gold tag.
seed_everything: 0
model:
  class_path: lightdal.LeaqiModule
  init_args:
    b: 0.5
data:
  class_path: lightdal.StreamDataModule
  init_args:
    pool: heuristics/leaqi/train_gazetter.txt
    test: heuristics/leaqi/test_gazetter.txt
    tag_field: 3
    guide: column:2
    scheme: io
    baselines: [dagger, active-dagger, margin-threshold]
    b: [0.5, 0.1, 0.03, 0.01]
    threshold: [0.25, 0.5]
    seeds: 5
    jobs: 2
trainer:
  default_root_dir: runs/paper/leaqi_sweep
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
