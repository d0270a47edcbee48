# A CRF on frozen multilingual BERT. `fit` leaves the tagger in runs/tagger/tagger, where
# `validate`, `test` and `predict` find it.
# The bundled sample is generated and model-labelled. For real text, add one of:
#   --data.corpus uner/da_ddt
#   --data.train FILE --data.dev FILE --data.test FILE
# To train BERT too: --model.fine_tune true --trainer.max_epochs 3
seed_everything: 0
model:
  class_path: lightdal.TaggerModule
data:
  class_path: lightdal.TaggerDataModule
trainer:
  default_root_dir: runs/tagger
  max_epochs: 10
  gradient_clip_val: 5
  enable_model_summary: false
  callbacks:
    - class_path: lightning.pytorch.callbacks.ModelCheckpoint
      init_args:
        filename: last
        enable_version_counter: false
    # Last, so that --trainer.callbacks.format and --trainer.callbacks.out reach it.
    - class_path: lightdal.PredictionWriter
