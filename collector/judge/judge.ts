/**
 * Has a model read the few runs that are worth its time. It works beside the pipeline and only on stored runs, so a
 * slow endpoint delays nothing but the judge. Every collector runs it, and `src/store/judge-calls.ts` keeps them apart.
 */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { isListed, rulesFor } from "../../src/detectors/policy.ts";
import { ASSUMED_PRICE, JudgeCosts } from "../../src/judge/cost.ts";
import { buildPrompt, type Prompt } from "../../src/judge/prompt.ts";
import { type Question, questionsFor, UNEXPLAINED_CAUSES } from "../../src/judge/questions.ts";
import { judgementSpan } from "../../src/judge/record.ts";
import type { JudgeSettings } from "../../src/judge/settings.ts";
import { Prices } from "../../src/pricing/prices.ts";
import { ChangedRuns, SETTLE_MS } from "../../src/store/changed-runs.ts";
import { type JudgeCall, type Obstacle, reserveCall, saveCall } from "../../src/store/judge-calls.ts";
import { type Candidate, judgeCandidates, MAX_WAIT_HOURS } from "../../src/store/judge-candidates.ts";
import { eraseOrphanedJudgements, missingRuns } from "../../src/store/judge-erasure.ts";
import type { Storage } from "../../src/store/storage.ts";
import type { Config } from "../config.ts";
import { condition } from "../health/conditions.ts";
import type { Health } from "../health/health.ts";
import type { Pipeline } from "../pipeline.ts";
import type { Activity } from "../runtime/activity.ts";
import { repeat } from "../runtime/repeat.ts";
import { waitAtMost } from "../runtime/wait-at-most.ts";
import { ask, type CallResult } from "./ask.ts";
import { Backoff, FAILING_AFTER } from "./backoff.ts";
import { judgeMetrics } from "./metrics.ts";

export interface JudgeOptions {
  settings: JudgeSettings;
  config: Pick<Config, "policy" | "prices">;
  storage: Storage;
  pipeline: Pipeline;
  health: Health;
  registry: Registry;
  log: Logger;
  /** Present for a project that has no database until its first activity. */
  activity?: Activity;
}

type Subject = Pick<JudgeCall, "purpose" | "traceId" | "runId" | "agent">;

/** The rest of the day's budget is kept for failed runs, which may come late in the day. */
export const SAMPLE_SHARE = 0.8;
/** The choice is made again after this many runs, so that a new failure does not wait behind the sample. */
const BATCH_SIZE = 20;
const MAX_JITTER_MS = 1000;
const STOP_WAIT_MS = 2000;

export class Judge {
  readonly settings: JudgeSettings;
  readonly costs: JudgeCosts;
  readonly #options: JudgeOptions;
  readonly #backoff: Backoff;
  readonly #count: (result: CallResult) => void;
  readonly #stopping = new AbortController();
  readonly #rounds = pLimit(1);
  #loop: Promise<void> | undefined;
  /** The last round left runs to judge. At the start, the collector before may have. */
  #isBehind = true;
  #isOverBudget = false;
  #calledAt = 0;
  #flushedAt = 0;

  constructor(options: JudgeOptions) {
    this.#options = options;
    this.settings = options.settings;
    this.costs = new JudgeCosts(options.settings, new Prices(options.config.prices));
    this.#backoff = new Backoff(options.settings.interval);
    this.#count = judgeMetrics(options.registry);
  }

  get hasPrice(): boolean {
    return this.costs.cost({ input: 1, output: 1 }, Date.now()) !== null;
  }

  /** What the runs that this collector has chosen are waiting for, if anything. */
  get waitingFor(): "endpoint" | "budget" | null {
    return Date.now() < this.#backoff.pausedUntil ? "endpoint" : this.#isOverBudget ? "budget" : null;
  }

  start(): void {
    const { settings, log } = this.#options;
    if (!this.hasPrice) {
      log.warn(
        `the judge's model ${settings.model} has no known price, so its budget assumes $${ASSUMED_PRICE.input} and $${ASSUMED_PRICE.output} for a million input and output tokens: add the model to prices in the config file`,
      );
    }
    const round = () => this.#rounds(() => this.#round());
    this.#loop = repeat("judging runs", settings.interval, round, this.#stopping.signal, log);
  }

  /** A flush says that the runs so far are complete, so the judge starts on them now. The flush does not wait for it. */
  noteFlush(): void {
    this.#flushedAt = Date.now();
    if (!this.#loop || this.#stopping.signal.aborted || this.#rounds.pendingCount > 0) return;
    // The next regular round meets a lasting error again, and reports it.
    this.#rounds(() => this.#round()).catch(() => {});
  }

  /** Ends a call that is under way, and records it as failed so that its run is tried again. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await waitAtMost(STOP_WAIT_MS, Promise.all([this.#loop, this.#rounds(() => {})]));
  }

  /** Whether this agent's runs may be sent to the model. */
  mayRead(agent: string): boolean {
    return isListed(agent, this.settings.agents ?? ["*"]);
  }

  questionsFor(agent: string, isUnexplained: boolean): Question[] {
    const { disable } = rulesFor(this.#options.config.policy, agent);
    return questionsFor(this.settings, { agent, isUnexplained, disabled: disable });
  }

  /** Makes one call within the budget, and records it. The findings of a `try` are returned and not stored. */
  async call(prompt: Prompt, subject: Subject): Promise<CallResult | Obstacle> {
    const { settings, storage, pipeline } = this.#options;
    const database = await storage.database();
    const call = this.#newCall(subject, "started");
    call.chargedUsd = this.costs.estimate(prompt, call.at).max_usd;
    call.isShortened = prompt.isShortened;
    call.questions = prompt.questions.map(({ label }) => label);
    const limitUsd = settings.daily_budget_usd * (subject.purpose === "sample" ? SAMPLE_SHARE : 1);
    const obstacle = await reserveCall(database, call, limitUsd);
    if (obstacle) return obstacle;

    const result = await ask(prompt, settings, this.costs, this.#stopping.signal);
    this.#calledAt = Date.now();
    this.#count(result);
    if (subject.purpose !== "try") this.#noteOutcome(result);
    // While ClickHouse is down, the spool can still take the findings, which are already paid for.
    const isErased = call.runId !== "" && (await missingRuns(database, [call.runId]).catch(() => [])).length > 0;
    const run = isErased ? { id: "", traceId: "" } : { id: call.runId, traceId: call.traceId };
    const labels = result.judgements.map(({ label }) => label);
    try {
      if (!isErased && subject.purpose !== "try")
        await pipeline.receiver.accept(result.judgements.map((one) => judgementSpan(run, one, Date.now())));
    } finally {
      await saveCall(database, { ...call, ...result, labels, runId: run.id, traceId: run.traceId });
    }
    return result;
  }

  #newCall(subject: Subject, outcome: JudgeCall["outcome"]): JudgeCall {
    return { ...subject, outcome, at: Date.now(), id: randomUUID(), model: this.settings.model, chargedUsd: 0 };
  }

  #noteOutcome(result: CallResult): void {
    if (this.#stopping.signal.aborted) return;
    this.#backoff.note(result, Date.now());
    const error = this.#backoff.lastingError;
    const message = `${FAILING_AFTER} or more calls of the judge in a row brought no valid answer. The last error: ${error}.`;
    this.#options.health.report("judge", error === undefined ? undefined : condition("judge_failing", message));
  }

  /** A collector that has long stored no run and made no call asks ClickHouse nothing. */
  async #round(): Promise<void> {
    const { storage, pipeline, activity } = this.#options;
    await activity?.after(0, this.#stopping.signal);
    if (activity?.count === 0) return;
    if (!this.#isBehind && Date.now() > Math.max(pipeline.analysedAt, this.#calledAt) + SETTLE_MS) return;
    this.#isBehind = true;
    await eraseOrphanedJudgements(storage);
    const changes = new ChangedRuns(await storage.database(), "judge");
    await changes.follow(MAX_WAIT_HOURS.failure * 3_600_000, async (version) => {
      this.#isBehind = !(await this.#judgeSince(version));
      return !this.#isBehind;
    });
  }

  /** Returns whether no chosen run is left. */
  async #judgeSince(version: number): Promise<boolean> {
    const { sample, agents = ["*"], interval } = this.settings;
    const choice = { version, sample, agents, unexplainedCauses: UNEXPLAINED_CAUSES, limit: BATCH_SIZE };
    const mustPause = () => this.#stopping.signal.aborted || this.waitingFor === "endpoint";
    while (!mustPause()) {
      const quietMs = Math.max(0, Math.min(interval, Date.now() - this.#flushedAt));
      const candidates = await judgeCandidates(await this.#options.storage.database(), { ...choice, quietMs });
      if (candidates.length === 0) {
        this.#isOverBudget = false;
        return true;
      }
      for (const candidate of candidates) {
        const result = await this.#judge(candidate);
        // Two collectors that work through the same list in step would both withdraw from every run.
        if (result === "claimed") await sleep(Math.random() * MAX_JITTER_MS);
        this.#isOverBudget = result === "over_budget";
        if (this.#isOverBudget || mustPause()) return false;
      }
    }
    return false;
  }

  async #judge({ isUnexplained, ...candidate }: Candidate): Promise<CallResult | Obstacle | undefined> {
    const { storage, pipeline } = this.#options;
    const subject: Subject = { ...candidate, purpose: isUnexplained ? "failure" : "sample" };
    const questions = this.questionsFor(candidate.agent, isUnexplained);
    const run =
      questions.length > 0 ? await pipeline.dispatcher.worker.loadRun(candidate.traceId, candidate.runId) : null;
    if (run?.content === "text") return this.call(buildPrompt(run, questions, this.settings), subject);
    await saveCall(await storage.database(), this.#newCall(subject, "skipped"));
    return undefined;
  }
}
