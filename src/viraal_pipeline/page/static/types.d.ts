// What the server sends and takes. Offsets count code points.

export type Children = import("preact").ComponentChildren;

export type Bounds = [start: number, end: number];
export interface Range {
  start: number;
  end: number;
}
export interface Slot extends Range {
  label: string;
}
/** `slots: null` means that slots were not labelled, and `[]` that the text has none. */
export interface Label {
  intent: string | null;
  slots: Slot[] | null;
}
export interface Ranked {
  intent: string;
  confidence: number;
}
/** Carries its label if `labelled`, or else the guess. */
export interface Text extends Label {
  id: string;
  text: string;
  words: Bounds[];
  labelled: boolean;
  held_out?: boolean;
  second_opinion?: boolean;
  ranking?: Ranked[];
}

export type Via = "label" | "group" | "search" | "review";
export interface Answer extends Partial<Label> {
  id: string;
  key: string;
  skip?: boolean;
  withdraw?: boolean;
  undo?: boolean;
}
export interface Recent extends Text {
  key: string;
  skip: boolean;
  via: Via;
}

export interface Status {
  state: "empty" | "reading" | "loading" | "encoding" | "ready" | "failed";
  error: string | null;
  workspace: string;
  version: string;
  demo: boolean;
  multi_intent: boolean;
  n_pool: number;
  n_encoded: number;
  n_to_encode: number;
  n_labelled: number;
  n_learnt: number;
  n_held_out: number;
  n_skipped: number;
  n_mine: number;
  n_to_review: number;
  learning: boolean;
  training: {
    state: "idle" | "running" | "failed";
    progress: number;
    error: string | null;
    n_labelled: number | null;
    saving: boolean;
    saved: string | null;
  };
  annotators: { name: string; n_labelled: number; active: boolean }[];
  notices: string[];
}

export type Kind = "intent" | "slot";
export interface Name {
  name: string;
  description: string;
  count: number;
  slots?: string[];
}
export interface Scheme {
  intents: Name[];
  slots: Name[];
  n_out_of_scope: number;
  /** Names that were renamed or split, and what became of each. */
  given_up: Record<"intents" | "slots", Record<string, string[]>>;
}

export interface Upload {
  upload: string;
  n_texts: number;
  n_distinct: number;
  n_labelled: number;
  n_intents: number;
  notices: string[];
  sample: string[];
  /** Of a table. */
  columns?: string[];
}

export interface Group {
  id: string | number;
  name: string;
  size: number;
  share: number;
  intent: string | null;
  n_labelled: number;
  typical: Text[];
  borderline: Text[];
}

export interface View extends Label {
  /** null for the model */
  who: string | null;
}
export interface Doubt extends Text {
  reason: "conflict" | "came_back" | "doubt";
  views: View[];
}

export interface Interval {
  value: number;
  low: number;
  high: number;
}
export type Metric = "intent_accuracy" | "intent_f1" | "slot_f1" | "frame_accuracy";
export type Point = { n_labels: number } & Partial<Record<Metric, Interval>>;
export interface Result {
  name: string;
  description: string;
  count: number;
  n_examples: number;
  n_found: number;
  n_false: number;
}
export interface Progress {
  method: "held_out" | "cross_validation" | null;
  n_rows: number;
  curve: Point[];
  threshold: {
    value: number;
    precision: number;
    coverage: number;
    reached: boolean;
    simulated: boolean;
  } | null;
  advice: { goes_on: boolean; verdict: string; reason: string };
  intents: Result[];
  slots: Result[];
  agreement: (Interval & { n: number }) | null;
}
export interface Tried extends Label {
  text: string;
  confidence: number;
  in_scope: number | null;
  ranking: Ranked[];
}
