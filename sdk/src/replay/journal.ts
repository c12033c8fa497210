/** How the agent's processes tell the command, and each other, what has happened. Each entry is on disk at once. */
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";

export interface Divergence {
  /** The recorded step's number; one past the last for a step that the recording lacks. */
  step: number;
  kind: "changed" | "unrecorded" | "missing";
  /** The step, such as `tool refund`. */
  title: string;
  /** The place inside it, such as `arguments.amount`; `""` for the step as a whole. */
  path: string;
  expected: string;
  actual: string;
}

export type JournalEntry =
  | { event: "loaded" }
  | { event: "wrapped"; tool: string }
  | { event: "played"; step: number }
  | { event: "note"; text: string }
  | { event: "diverged"; divergence: Divergence }
  | { event: "refused"; reason: string };

export const isStop = ({ event }: JournalEntry): boolean => event === "diverged" || event === "refused";

export class Journal {
  readonly #file: string;

  constructor(folder: string) {
    this.#file = join(folder, "journal.jsonl");
    appendFileSync(this.#file, "");
  }

  write(entry: JournalEntry): void {
    appendFileSync(this.#file, `${JSON.stringify(entry)}\n`);
  }

  read(): JournalEntry[] {
    // What follows the last line break is still being written.
    const lines = readFileSync(this.#file, "utf8").split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }
}

export const playedSteps = (entries: JournalEntry[]): Set<number> =>
  new Set(entries.flatMap((entry) => (entry.event === "played" ? entry.step : [])));
