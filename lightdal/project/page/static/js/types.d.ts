// The shapes of wire.py and routes.py. Spans count tokens, and `end` is one past the last.

type Place = { start: number; end: number };
type Span = Place & { label: string; suggested?: boolean };
type Label = { name: string; description: string | null };
type Sentence = {
  id: string;
  tokens: string[];
  gaps: string[];
  spans: Span[] | null;
  partial: boolean;
  document: string | null;
};
type Around = { before: string; after: string; note: string | null; unchecked: string[] };
type Offer = Around & {
  seen: number;
  sentence: Sentence;
  reason: "chosen" | "evaluation" | "overlap" | "recheck";
  source: string | null;
  doubts: number[];
};
type Answered = {
  seen: number;
  sentence: Sentence;
  answers: { name: string | null; spans: Span[] | null }[];
  disputed: boolean;
  note: string | null;
  unchecked: string[];
  evaluation: boolean;
  reason: string;
  suggestion: Span[] | null;
};
type Revisited = Answered & Around & { own: Span[] | null };
type Hit = Place & { sentence: Sentence };
type Step = { change: number; id: string };
type Change = {
  id: number;
  kind: string;
  time: string;
  annotator: string | null;
  summary: string;
  undone: boolean;
};
type Estimate = { score: number; low: number; high: number };
type Score = (Estimate | { score: null; low: null; high: null }) & { support: number };
type Point = Estimate & { sentences: number; tokens: number; seconds?: number };
type Counts = {
  sentences: number;
  tokens: number;
  labelled_sentences: number;
  read_tokens: number;
  skipped_sentences: number;
  disputed_sentences: number;
  flagged_sentences: number;
  evaluation_sentences: number;
  labelled_evaluation_sentences: number;
  entities: Record<string, number>;
  unchecked: Record<string, number>;
  encoded: number;
  seconds: number;
  annotators: Record<string, { sentences: number; seconds: number }>;
};
type Agreement = {
  f1: number | null;
  sentences: number;
  pairs: { annotators: string[]; sentences: number; f1: number | null }[];
  by_type: Record<string, number | null>;
};
type Guide = { name: string; judged: number } & Record<
  "precision" | "recall" | "f1",
  number | null
>;
type Status = Counts & {
  f1: Score | null;
  by_type: Record<string, Score>;
  curve: Point[];
  forecast: Point | null;
  agreement: Agreement | null;
  advice: string;
  guides: Guide[];
};
type News = {
  labels: Label[];
  former: [string, string | null][];
  tally: { labelled: number; encoded: number };
};
type Project = News & { title: string; identity: string; counts: Counts };

/** For each route, what it takes and what it returns. Every request also has the person's name. */
type Reads = {
  offer: [object, News & { offer: Offer | null }];
  leave: [object, object];
  stay: [object, object];
  trail: [object, { trail: Step[] }];
  record: [{ id: string }, Revisited];
  search: [{ term: string; limit: number }, { hits: Hit[]; more: boolean }];
  similar: [{ term: string }, { words: string[] }];
  review: [
    { kind: string; label: string | null; annotator: string | null; term: string; limit: number },
    { records: Answered[]; more: boolean },
  ];
  status: [object, Status];
  history: [{ limit: number; answers: boolean }, { changes: Change[]; more: boolean }];
  relabel: [{ old?: string; new?: string; description?: string }, { change: number }];
  add: [{ file: string; content: string }, { change: number; read: number; added: number }];
  export: [{ format: string }, { count: number; content: string }];
  tag: [{ text: string }, { sentences: Sentence[] }];
};
/** The routes that take a key, and so can be sent again without harm. */
type Saves = {
  answer: {
    id: string;
    spans: Span[] | null;
    seen: number;
    milliseconds?: number;
    settles?: boolean;
  };
  flag: { id: string; note: string | null };
  mark: { places: (Place & { id: string })[]; label: string | null };
  undo: { change: number };
};

type Child = Node | string | null | undefined | false | Child[];
type View = {
  element: HTMLElement;
  /** Called whenever the view comes into sight, with what follows its name in the address. */
  show(argument: string): Promise<void>;
  /** Whether it used the key. */
  press?(key: string, event: KeyboardEvent): boolean;
};
