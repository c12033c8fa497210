import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { errorMessage } from "../../src/input/errors.ts";
import { plural } from "../../src/reports/document/numbers.ts";
import { LIMIT_FIXES } from "../../src/senders/limits.ts";
import { type Address, Database } from "../../src/store/database.ts";
import { hasReadOnlyReplica, readDisks, repeatedFailures, tryEmptyInserts } from "../../src/store/health.ts";
import type { Layout } from "../../src/store/layout.ts";
import type { Storage } from "../../src/store/storage.ts";
import type { RateLimiter } from "../ingest/rate-limiter.ts";
import type { Activity } from "../runtime/activity.ts";
import type { Settings } from "../settings.ts";
import type { Spool } from "../spool/spool.ts";
import { condition } from "./conditions.ts";
import { diagnose, serverErrorIn } from "./diagnose.ts";
import { clickHouseDiskCondition, dataDiskCondition, diskOf } from "./disks.ts";
import type { Health } from "./health.ts";
import { type ReaderScope, readerCondition } from "./reader-check.ts";

interface CheckOptions {
  health: Health;
  storage: Storage;
  spool: Spool;
  rateLimiter: RateLimiter;
  address: Address;
  settings: Pick<Settings, "data" | "cluster" | "clickhouse">;
  log: Logger;
  /** With this, a project that is idle and healthy is checked only when someone asks. */
  activity?: Activity;
  /** Present if several projects use an external server. */
  readerScope?: ReaderScope;
}

const INTERVAL_MS = 30_000;
/** While nothing is stored, the checks run this often, so that a recovery shows soon. */
const BLOCKED_INTERVAL_MS = 5000;
/** However many people watch, ClickHouse is asked at most this often. */
const MIN_INTERVAL_MS = 1000;
const QUERY_TIMEOUT_MS = 20_000;
/** One or two failures of a trace can be bad luck, such as a shortage of memory. */
const MIN_FAILURES = 3;
/** A project is over its rate limit until no request has been refused for this long. */
const RATE_LIMITED_FOR_MS = 60_000;

/**
 * Finds what the pipeline cannot report: a disk that is filling up, and a database that would refuse a span if one
 * came. The checks have connections of their own, so they never wait behind an insert or a user's query.
 */
export class HealthChecks {
  readonly #options: CheckOptions;
  readonly #database: Database;
  /** This one works even if Runlight's database does not exist. */
  readonly #server: Database;
  readonly #running = new Map<string, Promise<void>>();
  readonly #deniedTables = new Set<string>();
  #timer: NodeJS.Timeout | undefined;
  #startedAt = 0;
  #seenActivity = 0;
  #isStopped = false;

  constructor(options: CheckOptions) {
    this.#options = options;
    this.#database = new Database(options.address, QUERY_TIMEOUT_MS);
    this.#server = new Database({ ...options.address, database: "system" }, QUERY_TIMEOUT_MS);
  }

  /** Starts the periodic checks, and waits at most this long for the first results. */
  async start(waitMs: number): Promise<void> {
    const { health, activity } = this.#options;
    this.#timer = setInterval(() => {
      if (health.blocking.length > 0 || (Date.now() - this.#startedAt >= INTERVAL_MS && !this.#isIdle()))
        void this.#runAll();
      else this.#checkIngest();
    }, BLOCKED_INTERVAL_MS).unref();
    if (activity) return;
    await this.refresh(waitMs);
    if (health.migrated || health.blocking.length > 0) return;
    const message = "The collector is waiting for ClickHouse to answer, or to finish the schema migration.";
    health.report("start", condition("starting", message));
  }

  /** Runs the checks unless they have just run, and waits at most this long for them. */
  async refresh(waitMs: number): Promise<void> {
    if (Date.now() - this.#startedAt >= MIN_INTERVAL_MS) this.#runAll();
    else this.#checkIngest();
    await Promise.race([Promise.all(this.#running.values()), sleep(waitMs, undefined, { ref: false })]);
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    this.#isStopped = true;
    await Promise.all([this.#database.close(), this.#server.close()]);
  }

  /** A condition that can end by itself is watched until it does. */
  #isIdle(): boolean {
    const { activity, health } = this.#options;
    return (
      activity?.count === this.#seenActivity &&
      health.conditions.every(({ cause }) => cause === "projects_not_separated")
    );
  }

  #runAll(): void {
    this.#seenActivity = this.#options.activity?.count ?? 0;
    this.#startedAt = Date.now();
    this.#checkIngest();
    this.#run("writes", () => this.#checkWrites());
    this.#run("disks", () => this.#checkDisks());
    this.#run("the reader", () => this.#checkReader());
    this.#run("set-aside records", () => this.#checkSetAside());
  }

  /** A check that hangs is not started again, and does not hold up the others. */
  #run(name: string, check: () => Promise<void>): void {
    if (this.#running.has(name)) return;
    const done = check()
      .catch((error) => this.#options.log.debug(`the check of ${name} failed: ${errorMessage(error)}`))
      .finally(() => this.#running.delete(name));
    this.#running.set(name, done);
  }

  #checkIngest(): void {
    const { health, spool, rateLimiter } = this.#options;
    const effect = "so senders get errors and will drop their spans.";
    const full = spool.isFullForAll
      ? condition("spool_full", `The spool or its disk is full, ${effect}`)
      : condition("spool_full", `The project's share of the spool is full, ${effect}`, LIMIT_FIXES.spool);
    health.report("spool", spool.accepting ? undefined : full);

    const message = `The project sends more than its limit of ${rateLimiter.description}. Senders are told to retry, and drop their spans if this lasts.`;
    const isLimited = Date.now() - rateLimiter.refusals.lastAt < RATE_LIMITED_FOR_MS;
    health.report("rate limit", isLimited ? condition("rate_limited", message) : undefined);
  }

  async #checkWrites(): Promise<void> {
    const { health, storage } = this.#options;
    try {
      const layout = await storage.layout().finally(() => health.report("start", undefined));
      health.migrated = true;
      await tryEmptyInserts(this.#database, layout);
      await this.#checkFailedAnalyses();
      await this.#checkReplica(layout);
      health.report("empty insert", undefined);
    } catch (error) {
      // Stopping cuts the connections, which is no outage.
      if (!this.#isStopped) health.report("empty insert", diagnose(error, !health.migrated));
      throw error;
    }
  }

  async #checkReplica(layout: Layout): Promise<void> {
    if (!layout.replicated) return;
    const isReadOnly = await this.#unlessDenied("system.replicas", hasReadOnlyReplica(this.#database, layout));
    const found = condition("read_only_replica", "The ClickHouse replica is read-only.");
    this.#options.health.report("replica", isReadOnly ? found : undefined);
  }

  async #checkReader(): Promise<void> {
    const { health, storage, readerScope } = this.#options;
    if (!readerScope) return;
    await storage.layout();
    health.report("reader", await readerCondition(readerScope, QUERY_TIMEOUT_MS));
  }

  async #checkFailedAnalyses(): Promise<void> {
    const { traces, example } = await repeatedFailures(this.#database, MIN_FAILURES);
    const message = `The analysis of ${plural(traces, "trace")} keeps failing, so some runs are missing or out of date. One is the trace \`${example}\`.`;
    this.#options.health.report("failed analyses", traces > 0 ? condition("analysis_failing", message) : undefined);
  }

  /** If a disk cannot be read, its figures become unknown, but a warning about it stays. */
  async #checkDisks(): Promise<void> {
    const { health, settings } = this.#options;
    const own = await diskOf(settings.data).catch(() => undefined);
    health.disks.collector = own ? [own] : [];
    if (own) health.report("data disk", dataDiskCondition(own, health.has("data disk")));

    try {
      const disks = (await this.#unlessDenied("system.disks", readDisks(this.#server, settings.cluster))) ?? [];
      health.disks.clickhouse = disks;
      const found = clickHouseDiskCondition(disks, health.has("ClickHouse's disks"));
      // The embedded server is in the data folder, so one warning covers both.
      const isRepeated = found?.kind === "warning" && settings.clickhouse.length === 0 && health.has("data disk");
      health.report("ClickHouse's disks", isRepeated ? undefined : found);
    } catch (error) {
      health.disks.clickhouse = [];
      throw error;
    }
  }

  async #checkSetAside(): Promise<void> {
    const { health, settings } = this.#options;
    const names = await readdir(join(settings.data, "spool", "refused")).catch((error) =>
      error.code === "ENOENT" ? [] : Promise.reject(error),
    );
    health.noteSetAsideFiles(names.some((name) => name.endsWith(".spool")));
  }

  /** Spans are stored without the grants on system tables, so a missing one is logged once and is no condition. */
  async #unlessDenied<Result>(table: string, query: Promise<Result>): Promise<Result | undefined> {
    try {
      return await query;
    } catch (error) {
      if (serverErrorIn(error)?.type !== "ACCESS_DENIED") throw error;
      if (!this.#deniedTables.has(table)) {
        const { message, advice } = diagnose(error, false);
        this.#options.log.warn(`What ${table} holds is unknown, so no warning can come from it. ${message} ${advice}`);
      }
      this.#deniedTables.add(table);
      return undefined;
    }
  }
}
