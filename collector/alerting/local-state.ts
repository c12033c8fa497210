import { randomBytes } from "node:crypto";
import { readFile, rename, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import type { SavedAlerts } from "./alert-set.ts";
import type { RememberedAlerts } from "./remembered-alerts.ts";
import type { Silence } from "./silences.ts";

interface Content {
  id: string;
  /** The state of `runlight-blind`, and the silences that match it. */
  blind?: SavedAlerts;
  silences?: Silence[];
  firing?: RememberedAlerts;
}

/** What alerting must remember over a restart while ClickHouse is down. It is a file in the data folder. */
export class LocalState {
  readonly saved: Content;
  readonly #path: string;
  #written = "";
  #writing = Promise.resolve();

  private constructor(path: string, saved: Content) {
    this.#path = path;
    this.saved = saved;
  }

  static async open(folder: string): Promise<LocalState> {
    const path = join(folder, "alerting.json");
    const saved = await readFile(path, "utf8")
      .then(JSON.parse)
      .catch(() => undefined);
    return new LocalState(path, { id: randomBytes(4).toString("hex"), ...saved });
  }

  /** The same after a restart, so that the collector gets its lease back at once. A copied folder has another host. */
  get collectorName(): string {
    return `${hostname()}/${this.saved.id}`;
  }

  /** A failure is ignored, because a full disk must not stop a page. */
  write(content: Omit<Content, "id">): Promise<void> {
    const text = JSON.stringify({ id: this.saved.id, ...content });
    if (text === this.#written) return this.#writing;
    this.#written = text;
    this.#writing = this.#writing
      .then(() => writeFile(`${this.#path}.new`, text))
      .then(() => rename(`${this.#path}.new`, this.#path))
      .catch(() => {});
    return this.#writing;
  }
}
