# Written by `python -m tests.compatibility.surface`. See docs/compatibility.md.
lightdal.BatchTagger: {}
lightdal.BatchTagger():
  tagger: [position 1, required]
  column: [position 2, default 'text']
  min_confidence: [default 0.0]
  language: [default None]
  encoder: [default None]
lightdal.BatchTagger.__call__: {}
lightdal.CRF:
  is: [Module]
lightdal.CRF():
  num_tags: [position 1, required]
  batch_first: [position 2, default False]
  tags: [default None]
  scheme: [default None]
lightdal.CRF.batch_first: {}
lightdal.CRF.confidence():
  emissions: [position 1, required]
  mask: [position 2, default None]
lightdal.CRF.decode():
  emissions: [position 1, required]
  mask: [position 2, default None]
lightdal.CRF.end_transitions: {}
lightdal.CRF.forward():
  emissions: [position 1, required]
  tags: [position 2, required]
  mask: [position 3, default None]
  reduction: [position 4, default 'sum']
lightdal.CRF.marginals():
  emissions: [position 1, required]
  mask: [position 2, default None]
lightdal.CRF.num_tags: {}
lightdal.CRF.reset_parameters(): {}
lightdal.CRF.start_transitions: {}
lightdal.CRF.total_token_entropy():
  emissions: [position 1, required]
  mask: [position 2, default None]
lightdal.CRF.transitions: {}
lightdal.Corpus:
  is: [Sequence]
lightdal.Corpus():
  sentences: [position 1, required]
  name: [position 2, default 'corpus']
  notes: [default ()]
lightdal.Corpus.__getitem__: {}
lightdal.Corpus.__iter__: {}
lightdal.Corpus.__len__: {}
lightdal.Corpus.dev: {}
lightdal.Corpus.name: {}
lightdal.Corpus.notes: {}
lightdal.Corpus.split():
  name: [position 1, required]
lightdal.Corpus.splits: {}
lightdal.Corpus.test: {}
lightdal.Corpus.train: {}
lightdal.DQNModule:
  is: [LightningModule]
lightdal.DQNModule():
  selection: [default 'best', takes best, takes greedy]
  window: [default 32]
  target_window: [default None]
  shortlist: [default 100]
  summary: [default True]
  content_dimensions: [default 40]
  reward: [default 'f1', takes f1, takes seqeval, takes log-loss]
  reward_sentences: [default None]
  scale_rewards: [default True]
  gamma: [default 0.5]
  target_rate: [default 0.003]
  epsilon: [default 0.25]
  learning_rate: [default 0.0003]
  content_decay: [default 100.0]
  batch_size: [default 32]
  replay_size: [default 10000]
  updates_per_label: [default 0.5]
  fine_tune: [default True]
  policy: [default None]
  seed: [default None]
  state: [default None, takes paper, takes ranker, takes both]
  imitate: [default True]
  players: [default 1]
  transfer: [default False]
lightdal.DQNModule.history: {}
lightdal.DQNModule.save_policy():
  folder: [position 1, required]
lightdal.DifferenceModule:
  is: [LightningModule]
lightdal.DifferenceModule():
  dimensions: [position 1, default 256]
  num_tags: [position 2, default 9]
  learning_rate: [default 0.03]
  weight_decay: [default 0.0001]
lightdal.DifferenceModule.forward():
  states: [position 1, required]
  suggested: [position 2, required]
lightdal.InputError:
  is: [ValueError]
lightdal.Lattice: {}
lightdal.Lattice():
  emissions: [position 1, required]
  offsets: [position 2, required]
  transitions: [position 3, required]
  start: [position 4, default None]
  end: [position 5, default None]
lightdal.Lattice.apply():
  kernel: [position 1, required]
lightdal.Lattice.best_tags(): {}
lightdal.Lattice.emissions: {}
lightdal.Lattice.end: {}
lightdal.Lattice.offsets: {}
lightdal.Lattice.start: {}
lightdal.Lattice.transitions: {}
lightdal.LeaqiModule:
  is: [LightningModule]
lightdal.LeaqiModule():
  b: [default 0.5]
  risk: [default 0.2]
  tasting: [default 'global', takes global, takes per-label, takes none]
  seed: [default None]
lightdal.LeaqiModule.curve: {}
lightdal.LeaqiModule.difference(): {}
lightdal.LeaqiModule.save_tagger():
  folder: [position 1, required]
lightdal.PredictionWriter:
  is: [BasePredictionWriter]
lightdal.PredictionWriter():
  format: [position 1, default None]
  out: [position 2, default None]
lightdal.Project: {}
lightdal.Project():
  folder: [position 1, required]
lightdal.Project.add():
  texts: [position 1, default ()]
  guide: [default None]
  no_wait: [default False]
  encoding: [default None]
  tag_field: [default None]
  text_field: [default None]
  tag_names: [default None]
  read_as: [default None]
  language: [default None]
  id_field: [default None]
  offsets: [default None]
lightdal.Project.annotate():
  annotator: [default None]
  words: [default False]
lightdal.Project.export():
  out: [position 1, required]
  format: [default None]
lightdal.Project.folder: {}
lightdal.Project.history(): {}
lightdal.Project.init():
  folder: [position 1, required]
  texts: [position 2, required]
  labels: [position 3, required]
  encoder: [default None]
  source_tagger: [default None]
  gazetteer: [default None]
  evaluation: [default None]
  seed: [default 0]
  guide: [default None]
  no_wait: [default False]
  encoding: [default None]
  tag_field: [default None]
  text_field: [default None]
  tag_names: [default None]
  read_as: [default None]
  language: [default None]
  id_field: [default None]
  offsets: [default None]
lightdal.Project.labels():
  add: [default ()]
  rename: [default None]
  drop: [default ()]
  describe: [default None]
lightdal.Project.review():
  out: [position 1, required]
  suspect: [default False]
  disputed: [default False]
  label: [default None]
  search: [default None]
  budget: [default None]
  format: [default None]
lightdal.Project.select():
  budget: [position 1, required]
  out: [position 2, required]
  unit: [default 'sentences', takes sentences, takes tokens]
  strategy: [default None]
  policy: [default None]
  format: [default None]
  release: [default False]
  annotator: [default None]
  overlap: [default 0.0]
lightdal.Project.serve():
  port: [position 1, default 8417]
  host: [position 2, default '127.0.0.1']
  strategy: [default None]
  policy: [default None]
  overlap: [default 0.0]
  new_token: [default False]
lightdal.Project.status(): {}
lightdal.Project.sync():
  label_studio: [position 1, required]
  budget: [default 50]
  strategy: [default None]
  policy: [default None]
  force: [default False]
lightdal.Project.teach():
  file: [position 1, required]
  confirmed: [default False]
  skip_unknown: [default False]
  annotator: [default None]
  dry_run: [default False]
  force: [default False]
  encoding: [default None]
  tag_field: [default None]
  text_field: [default None]
  tag_names: [default None]
  read_as: [default None]
  language: [default None]
  id_field: [default None]
  offsets: [default None]
lightdal.Project.undo():
  id: [position 1, default None]
lightdal.RankerModule:
  is: [LightningModule]
lightdal.RankerModule():
  sentence_budget: [default None]
  token_budget: [default None]
  transfer: [default True]
  sparse: [default False]
  pairs: [default 1]
  noise: [default 0.22]
  learning_rate: [default 2.0]
  policy: [default None]
  seed: [default None]
lightdal.RankerModule.history: {}
lightdal.RankerModule.save_policy():
  folder: [position 1, required]
lightdal.Sentence: {}
lightdal.Sentence():
  tokens: [position 1, required]
  tags: [position 2, default None]
  text: [default None]
  bounds: [default None]
  id: [default None]
  origins: [default None]
  where: [default '']
  document: [default None]
  start: [default 0]
lightdal.Sentence.__len__: {}
lightdal.Sentence.bounds: {}
lightdal.Sentence.document: {}
lightdal.Sentence.id: {}
lightdal.Sentence.layout(): {}
lightdal.Sentence.origins: {}
lightdal.Sentence.spans(): {}
lightdal.Sentence.start: {}
lightdal.Sentence.tags: {}
lightdal.Sentence.text: {}
lightdal.Sentence.tokens: {}
lightdal.Sentence.where: {}
lightdal.SpanF1:
  is: [Metric]
lightdal.SpanF1():
  tags: [position 1, required]
  average: [default 'micro', takes micro, takes macro, takes weighted, takes none]
  strict: [default False]
  ignore_index: [default -100]
  '**': []
lightdal.SpanF1.compute(): {}
lightdal.SpanF1.labels: {}
lightdal.SpanF1.update():
  preds: [position 1, required]
  target: [position 2, required]
  mask: [position 3, default None]
lightdal.SpanPrecision:
  is: [Metric]
lightdal.SpanPrecision():
  tags: [position 1, required]
  average: [default 'micro', takes micro, takes macro, takes weighted, takes none]
  strict: [default False]
  ignore_index: [default -100]
  '**': []
lightdal.SpanPrecision.compute(): {}
lightdal.SpanPrecision.labels: {}
lightdal.SpanPrecision.update():
  preds: [position 1, required]
  target: [position 2, required]
  mask: [position 3, default None]
lightdal.SpanRecall:
  is: [Metric]
lightdal.SpanRecall():
  tags: [position 1, required]
  average: [default 'micro', takes micro, takes macro, takes weighted, takes none]
  strict: [default False]
  ignore_index: [default -100]
  '**': []
lightdal.SpanRecall.compute(): {}
lightdal.SpanRecall.labels: {}
lightdal.SpanRecall.update():
  preds: [position 1, required]
  target: [position 2, required]
  mask: [position 3, default None]
lightdal.StreamDataModule:
  is: [LightningDataModule]
lightdal.StreamDataModule():
  pool: [position 1, default 'sample/en']
  test: [position 2, default None]
  guide: [default None]
  encoder: [default None]
  dimensions: [default 256]
  scheme: [default 'iob2', takes iob2, takes io, takes plain]
  labels: [default None]
  budget: [default None]
  baselines: [default ('dagger' 'active-dagger' 'margin-threshold' 'frugal')]
  b: [default ()]
  threshold: [default ()]
  seeds: [default 5]
  jobs: [default 1]
  encoding: [default None]
  tag_field: [default None]
  text_field: [default None]
  tag_names: [default None]
  read_as: [default None]
  language: [default None]
  id_field: [default None]
  offsets: [default None]
  mistakes: [default 0.0]
lightdal.TaggerDataModule:
  is: [LightningDataModule]
lightdal.TaggerDataModule():
  corpus: [position 1, default None]
  train: [default None]
  dev: [default None]
  test: [default None]
  predict: [default None]
  batch_size: [default 16]
  encoding: [default None]
  tag_field: [default None]
  text_field: [default None]
  tag_names: [default None]
  read_as: [default None]
  language: [default None]
  id_field: [default None]
  offsets: [default None]
lightdal.TaggerModule:
  is: [LightningModule]
lightdal.TaggerModule():
  encoder: [position 1, default None]
  head: [default 'crf', takes crf, takes rnn]
  fine_tune: [default False]
  tags: [default None]
  dimensions: [default 256]
  learning_rate: [default None]
  encoder_learning_rate: [default 3e-05]
  weight_decay: [default 0.01]
  tagger: [default None]
  frozen: [default 0.0]
lightdal.TaggerModule.forward():
  batch: [position 1, required]
lightdal.TaggerModule.save_tagger():
  folder: [position 1, required]
lightdal.TransferDataModule:
  is: [LightningDataModule]
lightdal.TransferDataModule():
  sources: [position 1, default ('sample/en')]
  targets: [position 2, default ()]
  encoder: [default None]
  dimensions: [default None]
  head: [default None, takes crf, takes rnn]
  pretrain: [default None]
  source_tagger: [default None]
  scheme: [default 'iob2', takes iob2, takes io, takes plain]
  labels: [default None]
  reward_split: [default 'dev', takes dev, takes test]
  report_split: [default 'test', takes dev, takes test]
  budget: [default 200]
  unit: [default 'sentences', takes sentences, takes tokens]
  query_size: [default 1]
  baselines: [default ('random' 'longest' 'entropy')]
  seeds: [default 10]
  jobs: [default 1]
  effort: [default None, takes quick, takes good, takes best]
  encoding: [default None]
  tag_field: [default None]
  text_field: [default None]
  tag_names: [default None]
  read_as: [default None]
  language: [default None]
  id_field: [default None]
  offsets: [default None]
lightdal.Workspace: {}
lightdal.Workspace():
  folder: [position 1, required]
  live: [default False]
lightdal.Workspace.close(): {}
lightdal.Workspace.history(): {}
lightdal.Workspace.next_batch():
  budget: [position 1, default 1]
  unit: [position 2, default 'sentences', takes sentences, takes tokens]
  annotator: [default None]
  strategy: [default None]
  policy: [default None]
  overlap: [default 0.0]
  release: [default False]
lightdal.Workspace.search():
  term: [position 1, required]
  limit: [position 2, default 200]
lightdal.Workspace.status(): {}
lightdal.Workspace.submit():
  sentences: [position 1, required]
  annotator: [default None]
  seconds: [default None]
  settles: [default False]
  key: [default None]
lightdal.Workspace.undo():
  change: [position 1, default None]
  annotator: [default None]
  key: [default None]
lightdal.load_guided():
  folder: [position 1, required]
  guide: [position 2, required]
  encoder: [position 3, default None]
lightdal.load_tagger():
  folder: [position 1, required]
  encoder: [position 2, default None]
lightdal.package():
  tagger: [position 1, required]
  out: [position 2, required]
  format: [default 'transformers']
lightdal.read_corpus():
  path_or_name: [position 1, required]
  encoding: [default None]
  tag_field: [default None]
  text_field: [default None]
  tag_names: [default None]
  read_as: [default None]
  language: [default None]
  id_field: [default None]
  offsets: [default None]
lightdal.simulate():
  pool: [position 1, required]
  test: [position 2, required]
  strategies: [default ('random' 'entropy' 'ranker')]
  budget: [default None]
  unit: [default None, takes sentences, takes tokens]
  query_size: [default 1]
  seeds: [default 5]
  effort: [default 'quick', takes quick, takes good, takes best]
  encoder: [default None]
  dimensions: [default None]
  head: [default None, takes crf, takes rnn]
  tagger: [default None]
  source_tagger: [default None]
  policy: [default None]
  guide: [default None]
  b: [default ()]
  threshold: [default ()]
  dev: [default None]
  labels: [default None]
  jobs: [default 1]
  out: [default None]
  encoding: [default None]
  tag_field: [default None]
  text_field: [default None]
  tag_names: [default None]
  read_as: [default None]
  language: [default None]
  id_field: [default None]
  offsets: [default None]
  mistakes: [default 0.0]
lightdal.train():
  file: [position 1, required]
  out: [position 2, required]
  texts: [default ()]
  effort: [default None, takes quick, takes good, takes best]
  encoder: [default None]
  dimensions: [default None]
  source_tagger: [default None]
  labels: [default ()]
  seed: [default 0]
  encoding: [default None]
  tag_field: [default None]
  text_field: [default None]
  tag_names: [default None]
  read_as: [default None]
  language: [default None]
  id_field: [default None]
  offsets: [default None]
lightdal.active.Learner: {}
lightdal.active.Learner.candidates(): {}
lightdal.active.Learner.costs: {}
lightdal.active.Learner.informed: {}
lightdal.active.Learner.labelled: {}
lightdal.active.Learner.left: {}
lightdal.active.Learner.pool: {}
lightdal.active.Learner.rng: {}
lightdal.active.Learner.tagger: {}
lightdal.active.Learner.tags: {}
lightdal.active.Learner.words: {}
lightdal.active.Strategy:
  propose(): [required]
lightdal.active.Strategy.propose():
  learner: [required]
  size: [required]
lightdal.active.Tagger:
  predict(): [required]
  pretrained: [required]
  reset(): [required]
  tagset: [required]
  update(): [required]
lightdal.active.Tagger.predict():
  features: [required]
lightdal.active.Tagger.pretrained: {}
lightdal.active.Tagger.reset():
  rng: [required]
lightdal.active.Tagger.tagset: {}
lightdal.active.Tagger.update():
  features: [required]
  tags: [required]
lightdal.corpus.Corpus:
  is: [lightdal.Corpus]
lightdal.corpus.Packed: {}
lightdal.corpus.Packed():
  values: [position 1, required]
  offsets: [position 2, required]
lightdal.corpus.Packed.__getitem__: {}
lightdal.corpus.Packed.__len__: {}
lightdal.corpus.Packed.lengths: {}
lightdal.corpus.Packed.offsets: {}
lightdal.corpus.Packed.take():
  ids: [position 1, required]
lightdal.corpus.Packed.values: {}
lightdal.corpus.Sentence:
  is: [lightdal.Sentence]
lightdal.corpus.Span:
  is: [tuple]
lightdal.corpus.Span():
  start: [position 1, required]
  end: [position 2, required]
  label: [position 3, required]
lightdal.corpus.Span.end: {}
lightdal.corpus.Span.label: {}
lightdal.corpus.Span.start: {}
lightdal.corpus.Span unpacks:
  as: [start end label]
lightdal.corpus.TagSet: {}
lightdal.corpus.TagSet.__len__: {}
lightdal.corpus.TagSet.decode():
  codes: [position 1, required]
lightdal.corpus.TagSet.encode():
  tags: [position 1, required]
lightdal.corpus.TagSet.labels: {}
lightdal.corpus.TagSet.names: {}
lightdal.corpus.TagSet.scheme: {}
lightdal.corpus.read_corpus:
  is: [lightdal.read_corpus]
lightdal.corpus.split_text():
  text: [position 1, required]
  document: [default None]
lightdal.corpus.write_corpus():
  sentences: [position 1, required]
  format: [position 2, required]
  out: [position 3, required]
  suggested_by: [default None]
lightdal.crf.Analysis:
  is: [tuple]
lightdal.crf.Analysis():
  log_partition: [position 1, required]
  marginals: [position 2, required]
  tags: [position 3, required]
  scores: [position 4, required]
  total_token_entropy: [position 5, required]
  confidence: [position 6, required]
lightdal.crf.Analysis.confidence: {}
lightdal.crf.Analysis.log_partition: {}
lightdal.crf.Analysis.marginals: {}
lightdal.crf.Analysis.scores: {}
lightdal.crf.Analysis.tags: {}
lightdal.crf.Analysis.total_token_entropy: {}
lightdal.crf.Analysis unpacks:
  as: [log_partition marginals tags scores total_token_entropy confidence]
lightdal.crf.analyse():
  emissions: [position 1, required]
  offsets: [position 2, required]
  transitions: [position 3, required]
  start: [default None]
  end: [default None]
  threads: [default None]
lightdal.crf.confidence():
  emissions: [position 1, required]
  offsets: [position 2, required]
  transitions: [position 3, required]
  start: [default None]
  end: [default None]
  threads: [default None]
lightdal.crf.isa(): {}
lightdal.crf.log_partition():
  emissions: [position 1, required]
  offsets: [position 2, required]
  transitions: [position 3, required]
  start: [default None]
  end: [default None]
  threads: [default None]
lightdal.crf.marginals():
  emissions: [position 1, required]
  offsets: [position 2, required]
  transitions: [position 3, required]
  start: [default None]
  end: [default None]
  threads: [default None]
lightdal.crf.total_token_entropy():
  emissions: [position 1, required]
  offsets: [position 2, required]
  transitions: [position 3, required]
  start: [default None]
  end: [default None]
  threads: [default None]
lightdal.crf.viterbi():
  emissions: [position 1, required]
  offsets: [position 2, required]
  transitions: [position 3, required]
  start: [default None]
  end: [default None]
  threads: [default None]
lightdal.metrics.summarise():
  gold: [position 1, required]
  predicted: [position 2, required]
  strict: [default False]
lightdal.report.Point: {}
lightdal.report.Point.extra: {}
lightdal.report.Point.queries: {}
lightdal.report.Point.score: {}
lightdal.report.Point.sentences: {}
lightdal.report.Point.tokens: {}
lightdal.report.Results: {}
lightdal.report.Results.budget: {}
lightdal.report.Results.ceilings: {}
lightdal.report.Results.load():
  path: [position 1, required]
lightdal.report.Results.metric: {}
lightdal.report.Results.notes: {}
lightdal.report.Results.runs: {}
lightdal.report.Results.save():
  path: [position 1, required]
lightdal.report.Results.setup: {}
lightdal.report.Results.training: {}
lightdal.report.Results.unit: {}
lightdal.report.Results.zero_label: {}
lightdal.report.Run: {}
lightdal.report.Run.chosen: {}
lightdal.report.Run.curve: {}
lightdal.report.Run.examples: {}
lightdal.report.Run.final: {}
lightdal.report.Run.notes: {}
lightdal.report.Run.seed: {}
lightdal.report.Run.settings: {}
lightdal.report.Run.sources: {}
lightdal.report.Run.strategy: {}
lightdal.report.Run.target: {}
lightdal.report.cost_to_match():
  runs: [position 1, required]
  baseline: [position 2, required]
  budget: [position 3, required]
  unit: [position 4, default 'sentences']
  start: [default 0.0]
lightdal.report.cost_to_reach():
  runs: [position 1, required]
  score: [position 2, required]
  unit: [position 3, default 'sentences']
  start: [default 0.0]
lightdal.report.curve_area():
  run: [position 1, required]
  budget: [position 2, required]
  unit: [position 3, default 'sentences']
  start: [default 0.0]
lightdal.report.estimate():
  values: [position 1, required]
lightdal.report.final_score():
  run: [position 1, required]
lightdal.report.paired_difference():
  runs: [position 1, required]
  baseline: [position 2, required]
  measure: [position 3, default final_score]
lightdal.report.print_table():
  results: [position 1, required]
lightdal.report.score_at():
  run: [position 1, required]
  cost: [position 2, required]
  unit: [position 3, default 'sentences']
  start: [default 0.0]
lightdal.report.write_report():
  results: [position 1, required]
  folder: [position 2, required]
lightdal.load_tagger().entities():
  documents: [position 1, required]
  min_confidence: [default 0.0]
  language: [default None]
lightdal.load_tagger().labels: {}
lightdal.load_tagger().save():
  folder: [position 1, required]
lightdal.load_tagger().tag():
  texts: [position 1, required]
lightdal.load_guided().entities():
  documents: [position 1, required]
  min_confidence: [default 0.0]
  language: [default None]
lightdal.load_guided().labels: {}
lightdal.load_guided().tag():
  texts: [position 1, required]
lightdal.Project.teach().added: {}
lightdal.Project.teach().adjusted: {}
lightdal.Project.teach().corrected: {}
lightdal.Project.teach().corrections: {}
lightdal.Project.teach().disagreements: {}
lightdal.Project.teach().f1_after: {}
lightdal.Project.teach().f1_before: {}
lightdal.Project.teach().notes: {}
lightdal.Project.teach().settled: {}
lightdal.Project.teach().skipped: {}
lightdal.Project.teach().unchanged: {}
lightdal.Workspace.next_batch()[].reason: {}
lightdal.Workspace.next_batch()[].sentence: {}
lightdal.Workspace.next_batch()[].source: {}
lightdal.Workspace.search()[].end: {}
lightdal.Workspace.search()[].sentence: {}
lightdal.Workspace.search()[].start: {}
lightdal.Workspace.history()[].annotator: {}
lightdal.Workspace.history()[].id: {}
lightdal.Workspace.history()[].kind: {}
lightdal.Workspace.history()[].summary: {}
lightdal.Workspace.history()[].time: {}
lightdal.Workspace.history()[].undone: {}
lightdal.metrics.summarise().accuracy: {}
lightdal.metrics.summarise().by_type: {}
lightdal.metrics.summarise().metric: {}
lightdal.metrics.summarise().precision: {}
lightdal.metrics.summarise().recall: {}
lightdal.metrics.summarise().score: {}
lightdal.metrics.summarise().token_f1: {}
lightdal.metrics.summarise().by_type[].f1: {}
lightdal.metrics.summarise().by_type[].precision: {}
lightdal.metrics.summarise().by_type[].recall: {}
lightdal.metrics.summarise().by_type[].support: {}
lightdal.metrics.summarise().by_type[] unpacks:
  as: [precision recall f1 support]
lightdal.report.estimate().high: {}
lightdal.report.estimate().low: {}
lightdal.report.estimate().margin: {}
lightdal.report.estimate().mean: {}
lightdal.report.estimate().seeds: {}
lightdal.report.estimate() unpacks:
  as: [mean margin seeds]
lightdal simulate:
  --pool: [required, one value]
  --test: [required, one value]
  --out: [required, one value]
  --strategies: [one value]
  --budget: [one value]
  --unit: [one value]
  --query-size: [one value]
  --seeds: [one value]
  --effort: [one value]
  --encoder: [one value]
  --dimensions: [one value]
  --head: [one value]
  --source-tagger: [one value]
  --policy: [one value]
  --guide: [one value]
  --mistakes: [one value]
  --b: [one value]
  --threshold: [one value]
  --dev: [one value]
  --labels: [one value]
  --jobs: [one value]
  --read-as: [one value]
  --language: [one value]
  --encoding: [one value]
  --tag-field: [one value]
  --text-field: [one value]
  --id-field: [one value]
  --tag-names: [one value]
  --offsets: [one value]
lightdal train:
  argument 1: [required, one value]
  --out: [required, one value]
  --texts: [values]
  --effort: [one value, takes quick, takes good, takes best]
  --encoder: [one value]
  --dimensions: [one value]
  --source-tagger: [one value]
  --labels: [one value]
  --seed: [one value, default 0]
  --read-as: [one value]
  --language: [one value]
  --encoding: [one value]
  --tag-field: [one value]
  --text-field: [one value]
  --id-field: [one value]
  --tag-names: [one value]
  --offsets: [one value]
lightdal tag:
  argument 1: [required, one value]
  --tagger: [required, one value]
  --format: [one value, takes conll, takes jsonl, takes label-studio, takes doccano, takes csv]
  --out: [one value]
  --min-confidence: [one value, default 0.0]
  --jobs: [one value, default 1]
  --split: [one value, takes train, takes dev, takes test]
  --encoder: [one value]
  --guide: [one value]
  --read-as: [one value]
  --language: [one value]
  --encoding: [one value]
  --tag-field: [one value]
  --text-field: [one value]
  --id-field: [one value]
  --tag-names: [one value]
  --offsets: [one value]
lightdal package:
  --tagger: [required, one value]
  --format: [one value, takes transformers, default 'transformers']
  --out: [required, one value]
lightdal score:
  argument 1: [required, one value]
  argument 2: [one value]
  --tagger: [one value]
  --report: [one value]
  --train: [one value]
  --strict: [no value]
  --json: [no value]
  --predicted-field: [one value]
  --read-as: [one value]
  --language: [one value]
  --encoding: [one value]
  --tag-field: [one value]
  --text-field: [one value]
  --id-field: [one value]
  --tag-names: [one value]
  --offsets: [one value]
lightdal convert:
  argument 1: [required, one value]
  --format: [required, one value, takes conll, takes jsonl, takes label-studio, takes doccano]
  --out: [one value]
  --split: [one value, takes train, takes dev, takes test]
  --confirmed: [no value]
  --read-as: [one value]
  --language: [one value]
  --encoding: [one value]
  --tag-field: [one value]
  --text-field: [one value]
  --id-field: [one value]
  --tag-names: [one value]
  --offsets: [one value]
lightdal bench:
  --json: [no value]
lightdal init:
  argument 1: [required, one value]
  --texts: [required, values]
  --labels: [required, one value]
  --encoder: [one value]
  --source-tagger: [one value]
  --guide: [one value]
  --gazetteer: [one value]
  --evaluation: [one value]
  --seed: [one value, default 0]
  --no-wait: [no value]
  --read-as: [one value]
  --language: [one value]
  --encoding: [one value]
  --tag-field: [one value]
  --text-field: [one value]
  --id-field: [one value]
  --tag-names: [one value]
  --offsets: [one value]
lightdal add:
  argument 1: [required, one value]
  --texts: [values]
  --guide: [one value]
  --no-wait: [no value]
  --read-as: [one value]
  --language: [one value]
  --encoding: [one value]
  --tag-field: [one value]
  --text-field: [one value]
  --id-field: [one value]
  --tag-names: [one value]
  --offsets: [one value]
lightdal labels:
  argument 1: [required, one value]
  --add: [one value, default ()]
  --rename: [one value, default ()]
  --drop: [one value, default ()]
  --describe: [one value, default ()]
  --json: [no value]
lightdal select:
  argument 1: [required, one value]
  --budget: [required, one value]
  --unit: [one value, default 'sentences']
  --strategy: [one value]
  --policy: [one value]
  --format: [one value]
  --out: [required, one value]
  --release: [no value]
  --annotator: [one value]
  --overlap: [one value, default 0.0]
lightdal teach:
  argument 1: [required, one value]
  argument 2: [required, one value]
  --confirmed: [no value]
  --skip-unknown: [no value]
  --annotator: [one value]
  --dry-run: [no value]
  --force: [no value]
  --read-as: [one value]
  --language: [one value]
  --encoding: [one value]
  --tag-field: [one value]
  --text-field: [one value]
  --id-field: [one value]
  --tag-names: [one value]
  --offsets: [one value]
lightdal serve:
  argument 1: [required, one value]
  --port: [one value, default 8417]
  --host: [one value, default '127.0.0.1']
  --strategy: [one value]
  --policy: [one value]
  --overlap: [one value, default 0.0]
  --new-token: [no value]
lightdal sync:
  argument 1: [required, one value]
  --label-studio: [required, one value]
  --budget: [one value, default 50]
  --strategy: [one value]
  --policy: [one value]
  --force: [no value]
lightdal annotate:
  argument 1: [required, one value]
  --annotator: [one value]
  --words: [no value]
lightdal review:
  argument 1: [required, one value]
  --suspect: [no value]
  --disputed: [no value]
  --label: [one value]
  --search: [one value]
  --budget: [one value]
  --format: [one value]
  --out: [required, one value]
lightdal history:
  argument 1: [required, one value]
  --json: [no value]
lightdal undo:
  argument 1: [required, one value]
  argument 2: [one value]
lightdal status:
  argument 1: [required, one value]
  --json: [no value]
lightdal export:
  argument 1: [required, one value]
  --format: [one value]
  --out: [required, one value]
lightdal fit: {}
lightdal validate: {}
lightdal test: {}
lightdal predict: {}
--config bilingual.yaml:
  model: [lightdal.DQNModule]
  data: [lightdal.TransferDataModule]
  output: [runs/bilingual]
--config cold_start.yaml:
  model: [lightdal.DQNModule]
  data: [lightdal.TransferDataModule]
  output: [runs/cold_start]
--config guided.yaml:
  model: [lightdal.LeaqiModule]
  data: [lightdal.StreamDataModule]
  output: [runs/guided]
--config leaqi.yaml:
  model: [lightdal.LeaqiModule]
  data: [lightdal.StreamDataModule]
  output: [runs/leaqi]
--config multilingual.yaml:
  model: [lightdal.DQNModule]
  data: [lightdal.TransferDataModule]
  output: [runs/multilingual]
--config paper/bilingual.yaml:
  model: [lightdal.DQNModule]
  data: [lightdal.TransferDataModule]
  output: [runs/paper/bilingual]
--config paper/cold_start_de.yaml:
  model: [lightdal.DQNModule]
  data: [lightdal.TransferDataModule]
  output: [runs/paper/cold_start_de]
--config paper/cold_start_es.yaml:
  model: [lightdal.DQNModule]
  data: [lightdal.TransferDataModule]
  output: [runs/paper/cold_start_es]
--config paper/cold_start_nl.yaml:
  model: [lightdal.DQNModule]
  data: [lightdal.TransferDataModule]
  output: [runs/paper/cold_start_nl]
--config paper/exact.yaml:
  model: [lightdal.DQNModule]
  data: [lightdal.TransferDataModule]
  output: [runs/paper/exact]
--config paper/leaqi_keyphrase.yaml:
  model: [lightdal.LeaqiModule]
  data: [lightdal.StreamDataModule]
  output: [runs/paper/leaqi_keyphrase]
--config paper/leaqi_ner.yaml:
  model: [lightdal.LeaqiModule]
  data: [lightdal.StreamDataModule]
  output: [runs/paper/leaqi_ner]
--config paper/leaqi_pos.yaml:
  model: [lightdal.LeaqiModule]
  data: [lightdal.StreamDataModule]
  output: [runs/paper/leaqi_pos]
--config paper/leaqi_sweep.yaml:
  model: [lightdal.LeaqiModule]
  data: [lightdal.StreamDataModule]
  output: [runs/paper/leaqi_sweep]
--config paper/multilingual_de.yaml:
  model: [lightdal.DQNModule]
  data: [lightdal.TransferDataModule]
  output: [runs/paper/multilingual_de]
--config paper/multilingual_es.yaml:
  model: [lightdal.DQNModule]
  data: [lightdal.TransferDataModule]
  output: [runs/paper/multilingual_es]
--config paper/multilingual_nl.yaml:
  model: [lightdal.DQNModule]
  data: [lightdal.TransferDataModule]
  output: [runs/paper/multilingual_nl]
--config ranker.yaml:
  model: [lightdal.RankerModule]
  data: [lightdal.TransferDataModule]
  output: [runs/ranker]
--config shipped_policy.yaml:
  model: [lightdal.DQNModule]
  data: [lightdal.TransferDataModule]
  output: [runs/shipped_policy]
--config shipped_ranker.yaml:
  model: [lightdal.RankerModule]
  data: [lightdal.TransferDataModule]
  output: [runs/shipped_ranker]
--config tagger.yaml:
  model: [lightdal.TaggerModule]
  data: [lightdal.TaggerDataModule]
  output: [runs/tagger]
values:
  corpus: [sample/en, sample/de, sample/nl, sample/es, bc5cdr, ud/el_gdt, ud/en_pud, uner/da_ddt, uner/en_ewt,
    uner/hr_set, uner/pt_bosque, uner/sv_pud, uner/zh_pud, wnut17]
  format: [conll, jsonl, label-studio, doccano]
  strategy: [random, longest, entropy, mean-entropy, mnlp, margin, variance, ranker, pal, guided, dagger,
    active-dagger, dagger-feat, active-dagger-feat, leaqi, leaqi-no-tasting, leaqi-noisy, margin-threshold,
    frugal]
