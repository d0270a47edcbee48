# A guide corrected from few answers, against the ranker alone and the learners that buy words.
# The bundled sample is generated and model-labelled. For a real corpus, add:
#   --data.pool wnut17 --data.guide hf:dslim/bert-base-NER --data.budget 4000
seed_everything: 0
model:
  class_path: lightdal.LeaqiModule
data:
  class_path: lightdal.StreamDataModule
  init_args:
    pool: sample/en # It brings a gazetteer.
    budget: 1000 # Tokens.
    baselines: [guided, ranker, random, frugal]
    seeds: 5
    jobs: 2
trainer:
  default_root_dir: runs/guided
  max_epochs: -1 # LEAQI's pass stops when the budget is spent.
  accelerator: cpu
  enable_checkpointing: false
  enable_progress_bar: false
  enable_model_summary: false
