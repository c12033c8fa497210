import { type Command, InvalidArgumentError } from "commander";
import { list, wholeNumber } from "../cli/flag-parsers.ts";
import { DEFAULT_CACHE } from "./systems/install.ts";

/** Each is a flag that takes a whole number: its default and what it sets. */
const SIZES = {
  rounds: [3, "how often each measurement is made"],
  seed: [1, "of the input"],
  spans: [40_000, "ingest: with content. A multiple of 5000 fills the Go collector's last batch"],
  bareSpans: [400_000, "ingest-bare: without content"],
  pacedSpans: [200_000, "at a pace: enough for about a minute; four times as many without content"],
  stepSeconds: [1, "at a pace: the time from one span of a run to the next"],
  phoenixSpans: [400, "what Phoenix gets in both, as it is far slower"],
  warmUp: [30_000, "spans sent before the clock starts; four times as many without content"],
  requestSpans: [100, "spans in a request"],
  openRuns: [200, "runs under way at once, whose spans are interleaved; at a pace, the rate decides"],
  seconds: [15, "memory: the length of each phase"],
  steps: [10_000_000, "dashboards, attributes: steps in the last 24 hours"],
  olderSteps: [1_000_000, "dashboards: steps in each earlier day. Ten million take some minutes more to fill"],
  otherSpans: [10_000_000, "dashboards: spans stored over those days, among which a run is looked up"],
  days: [7, "dashboards: days stored in the end"],
  searchSpans: [1_000_000, "search: spans with content in the day that is searched"],
  senderSpans: [5_000_000, "senders: spans that arrived in the last day"],
  monthSteps: [100_000_000, "problems-and-alerts: steps that the runs of 30 days have"],
  quietDays: [30, "paging: days without an incident"],
  diagnosisRuns: [1_000_000, "diagnosis: runs in the day that is diagnosed"],
  scalingSpans: [10_000, "scaling: the base, which is then made ten times as large"],
  mostOpenRuns: [100_000, "open-runs: runs open at once, which is compared with a tenth as many"],
  mixedSpans: [200_000, "non-ai: spans of all kinds"],
  mixedRate: [5000, "open-runs and non-ai: spans a second"],
  soakSeconds: [60, "soak: how long the traffic and the faults of a round last. Each round takes the next seed"],
  collectors: [3, "soak: collectors that share the database"],
  calls: [5000, "sdk-cpu: short calls timed in a round, with a tenth as many long ones and a fiftieth streamed"],
  pythonCalls: [2000, "sdk-python-cpu: the same, with a fifth as many long ones and a tenth streamed"],
} as const;

const PEERS = ["go", "phoenix", "otel", "openinference", "openllmetry"];

export interface Flags extends Record<keyof typeof SIZES, number> {
  transcripts?: string;
  baseline?: string;
  rate?: number;
  peers: string[];
  nodeFlags: string[];
  cache: string;
  together?: boolean;
  json?: boolean;
}

function peers(text: string): string[] {
  const names = text === "none" ? [] : list(text);
  if (names.every((name) => PEERS.includes(name))) return names;
  throw new InvalidArgumentError(`Expected none, or some of ${PEERS.join(", ")}.`);
}

export function addFlags(command: Command): Command {
  command
    .option("--transcripts <file>", "send these runs (JSON Lines, plain or .gz) in place of generated ones")
    .option("--baseline <folder>", "a built checkout of another commit, to compare the cost of ingest with")
    .option("--peers <names>", "whom to compare with, or none", peers, PEERS)
    .option(
      "--node-flags <flags>",
      'for the collector, as in --node-flags="--cpu-prof"',
      (text) => text.split(/ +/),
      [],
    )
    .option(
      "--rate <number>",
      "the top rate with content in spans a second, if known; paces follow from it",
      wholeNumber(1),
    )
    .option("--together", "ingest: run all systems at the same time, so that the machine's changes of speed cancel out")
    .option("--cache <folder>", "where peers are installed", DEFAULT_CACHE)
    .option("--json", "print one JSON document, with every sample");
  for (const [key, [initial, description]] of Object.entries(SIZES)) {
    const name = key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    command.option(`--${name} <number>`, description, wholeNumber(1), initial);
  }
  return command;
}
