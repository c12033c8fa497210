/** What the player's parts share in one process: the recording, the journal, and the way to stop. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isStop, Journal, type JournalEntry, playedSteps } from "./journal.ts";
import { RECORDING_FILE, type Recording } from "./recording.ts";

/** Taken before the application loads: test runners put a function that only throws in its place. */
const exit = process.exit.bind(process);

export class ReplaySession {
  readonly journal: Journal;
  readonly #folder: string;
  #recording: Recording | undefined;

  constructor(folder: string) {
    this.#folder = folder;
    this.journal = new Journal(folder);
  }

  /** Read at first use, because `npm` and the like pass through here too. */
  get recording(): Recording {
    try {
      this.#recording ??= JSON.parse(readFileSync(join(this.#folder, RECORDING_FILE), "utf8")) as Recording;
      return this.#recording;
    } catch (error) {
      return this.refuse(`the agent cannot read the recording: ${(error as Error).message}`);
    }
  }

  /** The steps that any process has played. Once one of them has stopped the replay, nothing more is. */
  played(): Set<number> {
    const entries = this.journal.read();
    return entries.some(isStop) ? this.#halt() : playedSteps(entries);
  }

  refuse(reason: string): never {
    return this.stop({ event: "refused", reason });
  }

  stop(entry: JournalEntry): never {
    this.journal.write(entry);
    return this.#halt();
  }

  /** An error would not do: agents catch errors, tell the model, and carry on. */
  #halt(): never {
    return exit(1);
  }
}
