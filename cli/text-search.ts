/** What `runlight runs --text` adds to the list of runs: progress, a way to stop, and the matching words. */
import type { RunList } from "../collector/api/schemas/runs.ts";
import type { TextMatch } from "../collector/api/schemas/search.ts";
import { count } from "../src/reports/document/numbers.ts";
import { excerptOf, placeOf } from "../src/search/excerpt.ts";
import type { Client } from "./client.ts";
import { Progress, plural, printable, warn } from "./terminal.ts";

/** The shell's code for a command that Ctrl-C ended. */
const INTERRUPTED = 130;

/** Ctrl-C stops the search, and returns the runs that it has found. */
export async function searchWithProgress(client: Client, filter: object): Promise<RunList> {
  const progress = new Progress();
  const stop = new AbortController();
  const interrupt = () => stop.abort();
  let soFar: RunList | undefined;
  const onProgress = (list: RunList) => {
    if (!soFar) process.once("SIGINT", interrupt);
    soFar = list;
    progress.show(`Searched ${searchedShare(list)}, and found ${count(list.total)}. Press Ctrl-C to stop.`);
  };
  try {
    return await client.getWithProgress("/api/v1/runs", filter, { onProgress, signal: stop.signal });
  } catch (error) {
    if (!stop.signal.aborted || !soFar) throw error;
    warn(`warning: the search was stopped after ${searchedShare(soFar)}, so the list is incomplete`);
    process.exitCode = INTERRUPTED;
    return soFar;
  } finally {
    process.off("SIGINT", interrupt);
    progress.end();
  }
}

const searchedShare = ({ coverage }: RunList): string =>
  `${count(coverage?.searched ?? 0)} of ${plural(coverage?.runs ?? 0, "run")}`;

/** The phrase is shown in reverse video on a terminal, and between marks elsewhere. */
export function matchLine(match: TextMatch): string {
  const [open, close] = process.stdout.hasColors?.() ? ["\x1b[7m", "\x1b[27m"] : ["»", "«"];
  const [before, text, after] = excerptOf(match).map(printable);
  const more = match.count > 1 ? ` (and ${count(match.count - 1)} more)` : "";
  return `  ${printable(`${placeOf(match)}, step ${match.step_id}`)}${more}: ${before}${open}${text}${close}${after}`;
}
