/** The state of a replay in one process: the recording, the journal and the means to stop. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isStop, Journal, type JournalEntry, playedSteps } from "./journal.ts";
import { RECORDING_FILE, type Recording } from "./recording.ts";

/** Saved before the application loads, because test runners replace `process.exit` with a function that throws. */
const exit = process.exit.bind(process);

export class ReplaySession {
  readonly journal: Journal;
  readonly #folder: string;
  #recording: Recording | undefined;

  constructor(folder: string) {
    this.#folder = folder;
    this.journal = new Journal(folder);
  }

  /** The file is read on first use, because wrappers such as `npm` also load the player and never need it. */
  get recording(): Recording {
    try {
      this.#recording ??= JSON.parse(readFileSync(join(this.#folder, RECORDING_FILE), "utf8")) as Recording;
      return this.#recording;
    } catch (error) {
      return this.refuse(`the agent cannot read the recording: ${(error as Error).message}`);
    }
  }

  /** Returns the steps that any process has replayed. Exits if any process has stopped the replay. */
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

  /** Throwing would not stop the replay, because agents catch errors, pass them to the model and continue. */
  #halt(): never {
    return exit(1);
  }
}
