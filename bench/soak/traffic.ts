/** The requests of a round of the soak test, and the runs that they must result in. */
import { RUNLIGHT } from "../../src/contract/attributes.ts";
import { groupBy } from "../../src/runs/group-by.ts";
import { MAX_SMALL_TRACE_RECORDS } from "../../src/store/records.ts";
import { generated } from "../input/generated.ts";
import { bareSteps, type KnownRun, knownRun, type RunFacts } from "../input/known-runs.ts";
import { encodeRequest, type Span } from "../input/protobuf.ts";
import type { Random } from "../input/random.ts";
import { type SpanTemplate, stepsOf } from "../input/spans.ts";

export interface TimedRequest {
  /** From the start of the round. */
  atMs: number;
  path: string;
  contentType: string;
  body: Buffer;
  /** Picks the collector that is tried first, from 0 to 1. */
  choice: number;
}

export interface Traffic {
  requests: TimedRequest[];
  runs: RunFacts[];
  /** The spans of the runs, without checks and feedback. */
  spans: number;
}

const RUNS_PER_SECOND = 20;
const SHARE_WITH_CONTENT = 0.05;
const MAX_RUN_MS = 12_000;
const MAX_LATENESS_MS = 15_000;
/** The batch job's trace becomes a large one about halfway through the round. */
const BATCH_SPANS = 2 * MAX_SMALL_TRACE_RECORDS;
/** Each span goes through one of these, and each of them exports at this interval. */
const EXPORTERS = 3;
const EXPORT_INTERVAL_MS = 250;
const HOUR_MS = 3_600_000;

export function planTraffic(ms: number, random: Random): Traffic {
  const plan = new TrafficPlan(ms, random);
  const conversations = generated(random);
  const lastHour = Math.floor(Date.now() / HOUR_MS - 0.5) * HOUR_MS;
  // Many runs start just before a full hour. Their root span then moves them to another place in the table's order.
  const startMs = () => lastHour + random.between(-4000, 4000);

  for (let i = 0; i < (RUNS_PER_SECOND * ms) / 1000; i++) {
    const steps = random.chance(SHARE_WITH_CONTENT)
      ? stepsOf(conversations.next().value, random)
      : bareSteps(random.between(1, 9), random);
    plan.addRun(knownRun(steps, { startMs: startMs() }, random));
  }

  const job = { traceId: random.hex(16), parentId: random.hex(8) };
  for (let i = 0, end = plan.spans + BATCH_SPANS; plan.spans < end; i++) {
    const within = { ...job, runId: `job-${i}` };
    plan.addRun(knownRun(bareSteps(random.between(1, 9), random), { startMs: startMs(), within }, random));
  }
  const jobRoot = { name: "nightly job", attributes: {}, startMs: lastHour - 5000, ms: 60_000 };
  plan.addSpan({ ...jobRoot, traceId: job.traceId, spanId: job.parentId, parentId: "" }, ms);
  return plan.finish();
}

class TrafficPlan {
  spans = 0;
  readonly #runs: RunFacts[] = [];
  readonly #exported: { span: Span; atMs: number; exporter: number }[] = [];
  readonly #apiRequests: TimedRequest[] = [];

  constructor(
    private readonly ms: number,
    private readonly random: Random,
  ) {}

  addSpan(span: Span, atMs: number): void {
    this.spans++;
    this.#export(span, atMs);
  }

  addRun({ facts, steps, root }: KnownRun): void {
    const { random } = this;
    const end = random.between(0, this.ms);
    const start = Math.max(0, end - random.between(0, MAX_RUN_MS));
    for (const [i, step] of steps.entries()) this.addSpan(step, start + ((end - start) * i) / steps.length);
    this.addSpan(root, end);
    // A few annotations arrive before their run does.
    const late = () => Math.min(this.ms, Math.max(0, end + random.between(-MAX_LATENESS_MS / 3, MAX_LATENESS_MS)));
    if (random.chance(0.25)) this.#addCheck(facts, late());
    if (random.chance(0.25)) this.#addFeedback(facts, late());
    this.#runs.push(facts);
  }

  finish(): Traffic {
    const batches = groupBy(this.#exported, ({ atMs, exporter }) => `${atMs} ${exporter}`);
    const exports = Array.from(batches.values(), (batch) => ({
      atMs: batch[0]?.atMs ?? 0,
      path: "/v1/traces",
      contentType: "application/x-protobuf",
      body: encodeRequest(batch.map(({ span }) => span)),
      choice: this.random.fraction(),
    }));
    return { requests: [...exports, ...this.#apiRequests], runs: this.#runs, spans: this.spans };
  }

  #addCheck(facts: RunFacts, atMs: number): void {
    const [name, passed] = ["task done", this.random.chance(0.7)];
    Object.assign(facts, { checks: 1, verdict: passed ? "pass" : "fail" });
    if (this.random.chance(0.3)) this.#post("checks", { run_id: facts.runId, name, passed }, atMs);
    else this.#annotate("check", facts, { [RUNLIGHT.checkName]: name, [RUNLIGHT.checkPassed]: passed }, atMs);
  }

  #addFeedback(facts: RunFacts, atMs: number): void {
    const [rating, reviewMs] = [this.random.between(0, 4) / 4, this.random.between(1000, 9000)];
    Object.assign(facts, { rating, reviewMs });
    const attributes = { [RUNLIGHT.feedbackRating]: rating, [RUNLIGHT.feedbackReviewMs]: reviewMs };
    const body = { run_id: facts.runId, id: "review", rating, review_ms: reviewMs };
    if (this.random.chance(0.3)) this.#post("feedback", body, atMs);
    else this.#annotate("feedback", facts, attributes, atMs);
  }

  #annotate(kind: string, { runId }: RunFacts, values: SpanTemplate["attributes"], atMs: number): void {
    const attributes = { [RUNLIGHT.kind]: kind, [RUNLIGHT.targetRunId]: runId, ...values };
    const ids = { traceId: this.random.hex(16), spanId: this.random.hex(8), parentId: "" };
    this.#export({ ...ids, name: kind, attributes, startMs: Date.now() + atMs, ms: 0 }, atMs);
  }

  #export(span: Span, endMs: number): void {
    const atMs = Math.ceil(endMs / EXPORT_INTERVAL_MS) * EXPORT_INTERVAL_MS;
    this.#exported.push({ span, atMs, exporter: this.random.between(1, EXPORTERS) });
  }

  #post(route: string, json: object, atMs: number): void {
    const [body, choice] = [Buffer.from(JSON.stringify(json)), this.random.fraction()];
    this.#apiRequests.push({ atMs, path: `/api/v1/${route}`, contentType: "application/json", body, choice });
  }
}
