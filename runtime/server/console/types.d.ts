// The API's JSON, as far as the console reads it. /openapi.json has all of it.

type Child = Node | string | false | null | undefined | Child[];
type Tone = "good" | "bad" | "wary" | "noted" | "dim";
type Trust = "verified" | "available" | "suspicious" | "dirty" | "invalid";
type Status = "running" | "waiting" | "finished" | "interrupted" | "failed";
type Phrase = keyof typeof CHINESE;
type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;
type FactRef = string | { name: string; key?: string };

interface Waiting {
  id: string;
  kind: "question" | "message" | "approval" | "outcome";
  prompt: string;
  expects: string | null;
  action: string | null;
  args: unknown;
  rules: string[];
  of: string | null;
  expires: string | null;
  needs?: { role: string; people: number }[];
}

interface Point {
  step: string | null;
  name: string | null;
  fact: string | null;
}

interface RunReport {
  run: string;
  agent: string;
  status: Status;
  reason: string | null;
  output: unknown;
  reply: string | null;
  inputs: Record<string, unknown>;
  missing: string[];
  waiting: Waiting | null;
  usage: { rounds: number; model_calls: number; action_calls: number; tokens: number; replans: number; cost: number };
  corrections: Correction[];
  constraints: Record<string, string>;
  question?: Question;
  standing: string[];
  unknown?: string[];
}

interface RunPage {
  runs: (RunReport & { started: string; updated: string; stalled?: true })[];
  next: number | null;
}

interface Correction {
  round: number;
  event: string;
  message: string;
  failed_at: Point;
  root_cause: Point | null;
}

interface Question {
  question: string;
  needs: {
    question: string;
    value: unknown;
    missing: string[];
    collected: { question: string; value: unknown; quote: string | null; source: string }[];
  }[];
  can_answer: boolean;
  missing_evidence: string[];
  reason: string;
}

interface Schema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  format?: string;
  pattern?: string;
  minimum?: unknown;
  maximum?: unknown;
  exclusiveMaximum?: unknown;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

interface ValueField {
  element: HTMLElement;
  json(): unknown;
  typed(): unknown;
  isChanged(): boolean;
}

interface Inbox {
  requests: string[];
  unknown: number;
  takes_changes?: boolean;
  takes_messages?: boolean;
}

interface Briefing {
  description: string | null;
  effect: string | null;
  arguments: { name: string; origins: string[]; made_from: string[]; schema: Schema | null }[];
  facts: { fact: string; value: unknown; trust: Trust; source: string | null }[];
  more_facts: number;
  answer: Schema | null;
}

interface Settlement {
  said: "approved" | "rejected" | "happened" | "did_not_happen" | "answered";
  by: string;
  at: string;
  reason: string;
  changed: unknown;
}

interface PersonRequest {
  id: string;
  run: string;
  agent: string;
  owner: string;
  wait: Waiting | null;
  reason: string | null;
  is_open: boolean;
  has_expired: boolean;
  refusal: string | null;
  sees_run: boolean;
  may_reject: boolean;
  to_undo: string | null;
  answers: Settlement[];
  briefing: Briefing;
}

interface Preview {
  checks: { name: string; text: string; before: boolean | null; after: boolean | null }[];
  redone: string[];
  choices: string[];
  undone: string[];
  standing: string[];
  in_question: string[];
  calls: { title: string; writes: boolean }[];
  may_write: string[];
  discards_result: boolean;
  status: Status | null;
  reason: string | null;
  output: unknown;
}

interface Revision {
  revision: string;
  bundle_revision: string | null;
  activated_at: string;
  active: boolean;
  pinned: boolean;
}

interface Ledger {
  agent: string;
  name: string;
  over: string;
  zone: string | null;
  most: string | null;
  rules: string[];
  keys: number;
  totals: { key: string | null; total: string }[];
}

interface Overview {
  periods: Period[];
  seconds: number | null;
  is_cut: boolean;
}

interface RunListener {
  take(records: RunRecord[]): void;
  /** The whole of the reply that the model is writing. */
  draft(text: string): void;
  connected(is: boolean): void;
}

interface Evidence {
  fact: string;
  value: unknown;
  trust: Trust;
  source: string;
  rests_on: string[];
  supports: string[];
  schema: Schema | null;
  disputable: boolean;
}

interface Picture {
  events: number;
  report: RunReport;
  goal: string | null;
  conditions: { name: string; kind: string; text: string; holds: boolean | null }[];
  done: string[];
  active: string[];
  evidence: Evidence[];
}

interface Agent {
  name: string;
  description: string;
  inputs: Schema;
  fields: { name: string; type: string; default: string | null }[];
}

interface Finding {
  rule: string;
  message: string;
  at?: string;
}

interface Verdict {
  deny?: Finding[];
  ask?: Finding[];
  warn?: Finding[];
}

interface Step {
  name: string;
  description: string;
  using: string[];
  after: string[];
}

interface Plan {
  why: string;
  steps: Step[];
}

interface Change {
  step: string;
  change: string;
  reason: string;
}

interface Rollback {
  cause: { kind: string; fact: FactRef; action: string; step: string | null };
  restored: string | null;
  kept: string[];
  redone: string[];
}

type Remedy =
  | ({ kind: "rollback" } & Rollback)
  | { kind: "replan"; scope: string; why: string; changes: Change[]; retracted: Rollback | null }
  | { kind: "clarify" | "retry" | "interrupt" | "tell" };

interface RoundEvent {
  type: "round";
  number: number;
  steps: string[];
  gap: string[];
  offered: string[];
  withheld: { action: string; rule: string; why: string; at?: string }[];
  as_before?: number;
  unrecalled?: number;
}

interface Observed {
  result: unknown;
  facts?: { fact: FactRef }[];
}

type RunEvent =
  | RoundEvent
  | { type: "sub"; call: number; event: RunEvent }
  | { type: "started"; agent: string; principal: { id: string } }
  | { type: "resumed" }
  | {
      type: "proposed";
      call: number;
      proposal: { action: string; args: unknown; by: string | object; reason?: string; cited?: FactRef[] };
    }
  | { type: "sent"; call: number; args: unknown }
  | { type: "refused"; call: number; findings: Finding[] }
  | { type: "dropped"; call: number; why: string }
  | { type: "succeeded"; call: number; observed: Observed }
  | { type: "failed" | "retrying" | "outcome_unknown"; call: number; error: { kind: string; message: string } }
  | { type: "verdict"; stage: string; about: string | null; verdict: Verdict; revision: string }
  | { type: "model_asked"; purpose: string; profile: string }
  | {
      type: "model_replied";
      reply: { tokens: number; cached?: boolean; text?: string; calls?: { name: string; arguments: string }[] };
    }
  | { type: "model_failed"; error: { message: string } }
  | { type: "model_skipped" | "rung_spent"; why: string }
  | { type: "message" | "said" | "said_aside" | "told"; text: string }
  | { type: "summarized"; text: string | null }
  | { type: "scored"; score: unknown; reason: string }
  | { type: "user_set"; fact: FactRef; value: unknown }
  | { type: "disputed"; fact: FactRef }
  | { type: "expired" | "doubted"; facts: FactRef[] }
  | { type: "recalled" | "remembered"; facts: { fact: FactRef }[] }
  | { type: "constraint_added"; constraint: { name: string; quote: string } }
  | { type: "constraint_dropped" | "checkpoint_passed"; name: string }
  | { type: "approval_answered"; granted: boolean; reason?: string }
  | { type: "amended"; call: number; changed: unknown }
  | { type: "signed"; by: string }
  | { type: "principal_changed"; principal: unknown }
  | { type: "attached"; attachments: { name: string }[] }
  | { type: "claimed" }
  | { type: "claim_settled"; confirmed: boolean }
  | { type: "profiles_ruled_out"; profiles: string[] }
  | { type: "disproved"; call: number; by_person?: boolean }
  | { type: "restored"; call: number }
  | { type: "reads_reviewed"; reopened: number[] }
  | { type: "widened"; need: string }
  | { type: "ranked"; trouble: string | null }
  | { type: "supervised"; drift: string | null }
  | { type: "plan_rejected"; issues: string[] }
  | { type: "planned"; plan: Plan | null; note: string | null }
  | {
      type: "corrected";
      alarm: { signal: string; call: number | null; subject: string | null; message: string };
      remedy: Remedy;
    }
  | { type: "waiting"; wait: { kind: string; prompt: string } }
  | { type: "achieved"; output: unknown }
  | { type: "ended"; status: Status; reason: string | null; reply: string | null };

interface RunRecord {
  at: string;
  event: RunEvent;
}

type Prompt = { role: string; text: string }[];

/** Where a run's page gets what it shows: from the API, or from the file that it is in. */
interface RunSource {
  id: string;
  isLive: boolean;
  follow(listener: RunListener): void;
  /** A run that has ended is not followed until this is called. */
  lookAgain: () => void;
  state(at: number): Promise<Picture>;
  hasState(at: number): boolean;
  prompt(at: number): Promise<Prompt>;
}

interface GraphNode {
  id: string;
  label: string;
  note: string;
  tone: Tone;
  after: string[];
  isFaded?: boolean;
}

interface Reload {
  revision: string | null;
  last_error: string | null;
  bundle_revision: string | null;
  activated_at: string | null;
  activations: number;
  failures: number;
}

interface Policy extends Reload {
  pinned: boolean;
  needs_restart: string[];
  shadow: Reload | null;
  counts: {
    calls: Record<string, Record<string, number>>;
    denials: Record<string, number>;
    shadow_decisions: number;
    shadow_skipped: number;
    shadow_differences: Record<string, number>;
  };
}

interface Period {
  from: string;
  runs: number;
  succeeded: number;
  fell_short: number;
  replans: number;
  tokens: number;
  cost: number;
  seconds: number | null;
}

interface Audit {
  agent: string;
  conversations: number;
  unreadable: number;
  rulings: Record<string, number>;
  rules: { rule: string; does: string; calls: number; conversations: number }[];
  warnings: string[];
  calls: {
    conversation: string;
    message: number;
    action: string;
    args: unknown;
    verdict: Verdict;
    against: Verdict | null;
  }[];
  is_cut: boolean;
}

interface FileData {
  audit?: Audit;
  run?: { id: string; records: RunRecord[]; states: Record<number, Picture>; prompts: Record<number, Prompt> };
}

interface JSON {
  isRawJSON?(value: unknown): boolean;
  rawJSON?(text: string): unknown;
  parse(text: string, reviver: (key: string, value: unknown, context?: { source?: string }) => unknown): unknown;
}
