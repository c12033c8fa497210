/** What a diagnosis reads. Times are epoch milliseconds, and an unknown name is `""`. */
import type { Range } from "../input/time.ts";
import type { Blame } from "../runs/finding.ts";

/** The runs of a window and of some time before it. */
export interface Traffic extends Range {
  /** In the order in which they ended. Heavy traffic is sampled, at rates that do not change over time. */
  runs: RunSample[];
  /**
   * Each agent's runs in every interval of `stepMs` after `from`. They follow the sampling weights, but add up to the
   * number of stored runs, because only those are evidence.
   */
  volumes: { agent: string; counts: number[] }[];
  stepMs: number;
}

export interface RunSample {
  agent: string;
  endedAt: number;
  /** How many runs this one stands for. */
  weight: number;
  user: string;
  conversation: string;
  /** Whether the run failed or is suspect. */
  failed: boolean;
  /** Without the time spent waiting for a person. */
  durationMs: number | null;
  costUsd: number | null;
  release: string;
  promptHash: string;
  toolsHash: string;
  attributes: Record<string, string>;
  /** The type of the error that the agent ended with. */
  exception: string;
  /** Marks the runs that a caller asks about, such as those of one problem. */
  isChosen?: boolean;
  /** In the order in which they were first made. */
  calls: Calls[];
  findings: FindingSample[];
}

/** A run's calls of one model or tool that had the same outcome. The figures are their totals. */
export interface Calls {
  kind: "model" | "tool";
  /** The tool, or the model that was requested. */
  name: string;
  /** The model that answered. */
  model: string;
  provider: string;
  gateway: string;
  dependency: string;
  dependencyFailed: boolean;
  /** A model's error class or a tool's error type. It is `""` only if the calls succeeded. */
  error: string;
  httpStatus: number | null;
  count: number;
  ms: number;
  dependencyMs: number;
  outputTokens: number;
}

export interface FindingSample {
  label: string;
  blame: Blame;
  isFirstCause: boolean;
  /** The calls among which the finding began, if it began at a call. */
  calls?: Calls;
}

export interface Objective {
  /** `latencyShare` of the agent's runs must end within `latencyMs`. */
  latencyMs: number;
  latencyShare: number;
  /** The share of its runs that must not fail. */
  success: number;
}

export interface DiagnosisSettings {
  objective(agent: string): Objective;
  /** The shortest stop in an agent's traffic that is an incident. */
  silenceMs: number;
}

export const MINUTE_MS = 60_000;
