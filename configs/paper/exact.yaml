# PAL as the paper writes it, on 40 principal components in place of its 40-dimensional vectors.
# Needs the CoNLL corpora under LIGHTDAL_DATA. To resume, add the --ckpt_path that it names.
seed_everything: 0
model:
  class_path: lightdal.DQNModule
  init_args:
    state: paper
    summary: false
    selection: greedy
    scale_rewards: false
    gamma: 0.99
    target_rate: 1 # No target network.
    epsilon: 0
    content_decay: 0
    updates_per_label: 1
data:
  class_path: lightdal.TransferDataModule
  init_args:
    sources: [conll2003/en]
    targets: [conll2003/de, conll2002/nl, conll2002/es]
    dimensions: 40
    scheme: io
    reward_split: test # testb
    report_split: dev # testa
    budget: 200
    seeds: 5
    jobs: 2
    effort: quick
trainer:
  default_root_dir: runs/paper/exact
  max_epochs: 2000 # Episodes.
  accelerator: cpu
  enable_progress_bar: false
  enable_model_summary: false
  callbacks:
    - class_path: lightning.pytorch.callbacks.ModelCheckpoint
      init_args:
        filename: last
        enable_version_counter: false
        save_on_train_epoch_end: true
        every_n_epochs: 20
