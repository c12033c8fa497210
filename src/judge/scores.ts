/** Compares the judge's answers with what is known about runs. */
import { z } from "zod";
import { type Transcript, transcriptSchema } from "../transcripts/transcript.ts";
import { FIRST_MISTAKE } from "./labels.ts";

const truthSchema = z.object(
  {
    success: z.boolean().nullish(),
    labels: z.record(z.string(), z.boolean()).nullish(),
    mistake_message_index: z.int().nonnegative().nullish(),
    errors: z.array(z.object({ message_index: z.int().nullish(), root_cause: z.boolean().nullish() })).nullish(),
  },
  "expected an object with success, labels or mistake_message_index",
);

export const knownRunSchema = transcriptSchema.extend({ truth: truthSchema });

/** One call to make, with the truth that its answer is compared with. */
export interface TestCase {
  /** It has no verdict unless `failed` is set, because a verdict would give the answer away. */
  transcript: Transcript;
  /** The judge is told that the run failed, and asked where. */
  failed: boolean;
  success?: boolean;
  labels?: Record<string, boolean>;
  mistakeIndex?: number;
}

/** Asking where a run went wrong tells the judge that it failed, so that question takes a call of its own. */
export function casesOf({ truth, success: verdict, ...transcript }: z.output<typeof knownRunSchema>): TestCase[] {
  const [success, labels] = [truth.success ?? verdict ?? undefined, truth.labels ?? {}];
  const mistakeIndex = truth.mistake_message_index ?? truth.errors?.find(({ root_cause }) => root_cause)?.message_index;
  const cases: TestCase[] = [{ transcript, failed: false, success, labels }];
  if (typeof mistakeIndex === "number")
    cases.push({ transcript: { ...transcript, success: false }, failed: true, mistakeIndex });
  return cases;
}

/** Whether the answers to these questions can be compared with anything. */
export const isScorable = ({ failed, success, labels = {} }: TestCase, asked: string[]): boolean =>
  failed ? asked.includes(FIRST_MISTAKE) : asked.some((label) => success !== undefined || Object.hasOwn(labels, label));

export interface Confusion {
  true_positives: number;
  false_positives: number;
  false_negatives: number;
  true_negatives: number;
}

export interface Scores {
  /** Each question against the truth's label of the same name. */
  labels: Record<string, Confusion>;
  /** Each question, and `any finding`, as a sign that the run failed. */
  failures: Record<string, Confusion>;
  /** Of the runs with a known mistake: for how many the judge named a step, and for how many the right one. */
  first_mistake: { runs: number; named: number; right: number };
}

export interface Scored {
  test: TestCase;
  outcome: string;
  questions: string[];
  findings: { label: string; step_id: string }[];
}

const ANY_FINDING = "any finding";

/** A call without a valid answer says neither yes nor no, so it is left out. */
export function score(results: Scored[]): Scores {
  const [labels, failures] = [new Map<string, Confusion>(), new Map<string, Confusion>()];
  const mistakes = { runs: 0, named: 0, right: 0 };
  for (const { test, questions, findings } of results.filter(({ outcome }) => outcome === "answered")) {
    if (test.failed) {
      // A transcript's step is named for its message, and a tool's step for the message that called it.
      const stepId = findings.find(({ label }) => label === FIRST_MISTAKE)?.step_id;
      mistakes.runs++;
      if (stepId !== undefined) mistakes.named++;
      if (/^m(\d+)/.exec(stepId ?? "")?.[1] === String(test.mistakeIndex)) mistakes.right++;
      continue;
    }
    const known = new Map(Object.entries(test.labels ?? {}));
    const hasFailed = test.success === undefined ? undefined : !test.success;
    count(failures, ANY_FINDING, findings.length > 0, hasFailed);
    for (const label of questions) {
      const isFound = findings.some((finding) => finding.label === label);
      count(labels, label, isFound, known.get(label));
      count(failures, label, isFound, hasFailed);
    }
  }
  return { labels: Object.fromEntries(labels), failures: Object.fromEntries(failures), first_mistake: mistakes };
}

function count(counts: Map<string, Confusion>, key: string, isFound: boolean, isTrue: boolean | undefined): void {
  if (isTrue === undefined) return;
  const own = counts.get(key) ?? { true_positives: 0, false_positives: 0, false_negatives: 0, true_negatives: 0 };
  own[`${isFound === isTrue}_${isFound ? "positives" : "negatives"}`]++;
  counts.set(key, own);
}
