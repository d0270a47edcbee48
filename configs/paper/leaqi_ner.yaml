# The LEAQI paper's entities: CoNLL-2003 English, with a gazetteer.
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
    threshold: 0.15 # For both, the fewest queries to 99% of dagger on valid_gazetter.txt.
    baselines:
      [dagger, active-dagger, dagger-feat, active-dagger-feat, leaqi-no-tasting, leaqi-noisy,
       margin-threshold, frugal]
    seeds: 5
    jobs: 2
trainer:
  default_root_dir: runs/paper/leaqi_ner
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
