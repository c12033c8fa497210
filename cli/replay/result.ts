import { type Divergence, isStop, type JournalEntry, playedSteps } from "../../sdk/src/replay/journal.ts";
import { summaryOf } from "../../sdk/src/replay/matcher.ts";
import { isExpected, type Recording, titleOf } from "../../sdk/src/replay/recording.ts";
import type { CommandOutcome } from "./run-command.ts";

type Outcome =
  { result: "same" } | { result: "diverged"; divergence: Divergence } | { result: "refused"; reason: string };

export type ReplayResult = Outcome & {
  /** `steps` counts the recorded steps that were expected, and `matched` counts those that happened as recorded. */
  steps: number;
  matched: number;
  exit_code: number | null;
  notes: string[];
};

export function replayResultOf(recording: Recording, outcome: CommandOutcome, notes: string[]): ReplayResult {
  const { entries, exitCode } = outcome;
  const played = playedSteps(entries);
  const expected = recording.steps.filter((step) => isExpected(step, recording.liveModel));
  const missing = expected.find(({ number }) => !played.has(number));
  const divergence: Divergence | undefined = missing && {
    ...{ step: missing.number, kind: "missing", title: titleOf(missing), path: "" },
    expected: summaryOf(missing),
    actual: exitCode === null ? "the command was killed" : `the command exited with code ${exitCode}`,
  };
  return {
    ...(earlyResult(outcome) ?? (divergence ? { result: "diverged", divergence } : { result: "same" })),
    steps: expected.length,
    matched: expected.filter(({ number }) => played.has(number)).length,
    exit_code: exitCode,
    notes: [...new Set([...notes, ...notesIn(entries), ...notesOnUnwrapped(recording, entries)])],
  };
}

const notesIn = (entries: JournalEntry[]): string[] =>
  entries.flatMap((entry) => (entry.event === "note" ? entry.text : []));

/** A replay cannot intercept a tool that the agent's code calls directly, so the user is told about such tools. */
function notesOnUnwrapped({ steps }: Recording, entries: JournalEntry[]): string[] {
  const wrapped = new Set(entries.map((entry) => entry.event === "wrapped" && entry.tool));
  return steps
    .filter(({ kind, name }) => kind === "tool" && !wrapped.has(name))
    .map(({ name }) => `The command never wrapped the recorded tool "${name}". Any call to that tool ran for real.`);
}

function earlyResult({ entries, exitCode, interruption }: CommandOutcome): Outcome | undefined {
  const stop = entries.find(isStop);
  if (stop?.event === "diverged") return { result: "diverged", divergence: stop.divergence };
  if (stop?.event === "refused") return { result: "refused", reason: stop.reason };
  if (!entries.some(({ event }) => event === "loaded")) {
    const ending = exitCode === null ? "was stopped" : `exited with code ${exitCode}`;
    const reason = `the command ${ending} without loading @runlight/sdk. Nothing was replayed, so any calls that it made were real`;
    return { result: "refused", reason };
  }
  if (!interruption) return undefined;
  const reason =
    interruption === "timeout" ? "the command did not finish within --timeout" : "the replay was interrupted";
  return { result: "refused", reason };
}
