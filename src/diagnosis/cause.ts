/** What a diagnosis can name as a cause, and why it can rule one out. */
import type { Proportion } from "../statistics/proportions.ts";

export const SYMPTOMS = ["failures", "silence", "latency", "cost", "absorbed"] as const;
export type Symptom = (typeof SYMPTOMS)[number];

/** The kinds that are versions of an agent. Of those that arrive together, the release carries the others. */
export const VERSION_KINDS = ["release", "tool_definitions", "prompt", "model"] as const;
export type VersionKind = (typeof VERSION_KINDS)[number];

export const CAUSE_KINDS = [
  ...VERSION_KINDS,
  ...(["provider", "gateway", "tool", "dependency", "attribute", "exception", "attack"] as const),
] as const;

export interface Cause {
  kind: (typeof CAUSE_KINDS)[number];
  /** A release, a hash, a name, an address, an exception's type, or an attribute as `key=value`. */
  subject: string;
}

/** The subject for system prompts or tool definitions of which hardly two are the same. */
export const VARYING = "differs on every run";

export const REASONS = {
  unrelated: "Most affected runs did not have it",
  others_too: "Runs without it were affected as well",
  healthy_too: "Runs with it were healthy before or after the incident",
  healthy_elsewhere: "Other runs that used it were healthy during the incident",
  gradual: "It arrived at once, and the incident grew gradually",
  coincidence: "It came at about the same time, but errors of this kind begin outside the agent",
  symptom: "It is where the incident showed, and the cause explains it",
};

export interface RuledOut extends Cause {
  reason: keyof typeof REASONS;
  /** The runs that the reason speaks of, and how many of them were affected. They are counted without retries. */
  control: Proportion | null;
}

export const isSameCause = (a: Cause | null | undefined, b: Cause | null | undefined): boolean =>
  Boolean(a && b) && a?.kind === b?.kind && a?.subject === b?.subject;

const NOUNS: Record<Cause["kind"], string> = {
  release: "release",
  tool_definitions: "tool definitions",
  prompt: "system prompt",
  model: "model",
  provider: "provider",
  gateway: "gateway",
  tool: "tool",
  dependency: "dependency",
  attribute: "runs with",
  exception: "exception",
  attack: "prompt injection from",
};

/** A cause in words, split into our own and the name that a sender chose, which a page must treat as untrusted text. */
export function causeWords({ kind, subject }: Cause): [words: string, name: string] {
  if (subject === VARYING && kind === "prompt") return ["a system prompt that differs on every run", ""];
  if (subject === VARYING && kind === "tool_definitions") return ["tool definitions that differ on every run", ""];
  if (subject === "") return [kind === "attack" ? "a prompt injection" : `an unnamed ${NOUNS[kind]}`, ""];
  return [NOUNS[kind], subject];
}

/** Such as "release 1.8.0" or "runs with cloud.region=eu-west-1". */
export const causePhrase = (cause: Cause): string => causeWords(cause).filter(Boolean).join(" ");
