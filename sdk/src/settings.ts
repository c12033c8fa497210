import { type Destination, destinationFromEnv } from "./export/destination.ts";
import { core } from "./otel/library.ts";
import { warn } from "./warn.ts";

export interface Options {
  /** Changes each text before it leaves the process: prompts, answers, arguments, results, state values and errors. */
  redact?: (text: string) => string;
}

export interface Settings extends Options {
  disabled: boolean;
  destination: Destination;
  content: boolean;
}

const BOOLEAN_WORDS: Record<string, boolean> = { on: true, true: true, 1: true, off: false, false: false, 0: false };

let cached: Settings | undefined;
let options: Options = {};

/** Read at first use, so that a `.env` file which is loaded after our import still counts. */
export function settings(): Settings {
  cached ??= { ...settingsFromEnv(), ...options };
  return cached;
}

/** Sets what the environment cannot. It applies to everything that is recorded from then on. */
export function configure(given: Options): void {
  if (given.redact !== undefined && typeof given.redact !== "function") {
    throw new TypeError("configure: redact must be a function from text to text");
  }
  options = { redact: given.redact };
  if (cached) Object.assign(cached, options);
}

export const isDisabled = (): boolean =>
  core.getBooleanFromEnv("OTEL_SDK_DISABLED") ||
  (process.env.OTEL_TRACES_EXPORTER?.trim() === "none" && !process.env.RUNLIGHT_URL);

export function settingsFromEnv(): Settings {
  const destination = destinationFromEnv();
  return { disabled: isDisabled(), destination, content: wantsContent(process.env) ?? destination.isRunlight };
}

function wantsContent(env: NodeJS.ProcessEnv): boolean | undefined {
  const word = env.RUNLIGHT_CONTENT?.trim().toLowerCase();
  const standard = env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT?.trim().toLowerCase();
  if (!word) return standard === "false" || standard === "no_content" ? false : undefined;
  if (!Object.hasOwn(BOOLEAN_WORDS, word))
    warn("content", `RUNLIGHT_CONTENT is "${word}", not on or off. Content stays off.`);
  return BOOLEAN_WORDS[word] === true;
}

/** The first positive number among these variables. The upper bound is the longest delay that a timer takes. */
export const positiveNumberFromEnv = (...names: string[]): number | undefined =>
  names.map((name) => core.getNumberFromEnv(name) ?? 0).find((value) => value > 0 && value < 2 ** 31);
