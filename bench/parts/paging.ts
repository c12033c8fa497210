/** Simulated traffic, judged by the built-in rules' own SQL and the alerts' own state machine, with the default settings. */
import pLimit from "p-limit";
import { samplesOf } from "../../collector/alerting/labels.ts";
import { type Rule, rulesOf } from "../../collector/alerting/rules.ts";
import { alertingSchema } from "../../collector/alerting/settings.ts";
import { type ActiveAlert, advance } from "../../collector/alerting/state-machine.ts";
import { objectivesSchema } from "../../dashboards/settings.ts";
import { bind } from "../../dashboards/sql/bind.ts";
import type { SqlResult } from "../../src/store/read-only-sql.ts";
import { Random } from "../input/random.ts";
import { atMost, type Figure, figure } from "../measure/figures.ts";
import { withInstance } from "../measure/measurement.ts";
import { STORED_AFTER_MS, storeRuns } from "../paging/store-runs.ts";
import { suspectMinutes } from "../paging/suspect-minutes.ts";
import { DAY, HOUR, MINUTE, quietTraffic, trafficOf } from "../paging/traffic.ts";
import type { Runlight } from "../systems/runlight.ts";
import type { Bench, Part } from "./part.ts";

const PAGES = rulesOf({ objectives: objectivesSchema.parse({}), alerting: alertingSchema.parse({}) }).filter(
  ({ origin, severity }) => origin === "built-in" && severity === "page",
);
/** The days before the first one that is judged, which the rules compare with. */
const HISTORY_DAYS = 7;
const OUTAGES = 20;
const OUTAGE_MINUTES = 15;
/** People a minute, and whether their runs have a user id. The target is for all but the last. */
// biome-ignore format: a table
const OUTAGE_TRAFFIC = [[20, true], [20, false], [5, true], [5, false], [1, true]] as const;

/** Returns the alerts that began to fire. A minute that is not `isSuspect` is taken to have no rows. */
async function pagesOf(instance: Runlight, rule: Rule, minutes: number[], isSuspect = (_: number) => true) {
  const results = await pLimit(2).map(minutes, async (minute) => {
    if (!isSuspect(minute)) return [];
    const { sql, params } = bind(rule.sql, { from: minute * MINUTE, to: minute * MINUTE });
    return samplesOf(rule, await instance.api<SqlResult>("sql", { sql, params }));
  });
  const pages: ActiveAlert[] = [];
  let active: ActiveAlert[] = [];
  for (const [index, samples] of results.entries()) {
    const at = (minutes[index] as number) * MINUTE;
    const { alerts, started } = advance(active, samples, rule, at);
    active = alerts;
    pages.push(...started);
  }
  return pages;
}

const minutesFrom = (from: number, length: number): number[] => Array.from({ length }, (_, i) => from / MINUTE + i);

async function quietDays(bench: Bench, instance: Runlight, from: number): Promise<Figure> {
  const { seed, quietDays: days } = bench.flags;
  const random = new Random(seed);
  const runs = quietTraffic(random, from - HISTORY_DAYS * DAY, HISTORY_DAYS + days);
  await storeRuns(instance.database, runs);

  const minutes = minutesFrom(from, (days * DAY) / MINUTE);
  const suspects = suspectMinutes(runs, minutes);
  // These check that the suspects leave nothing out.
  const sampled = new Set(Array.from({ length: days }, () => random.pick(minutes)));
  let [pages, queries] = [0, 0];
  for (const rule of PAGES) {
    const isSuspect = (minute: number) => sampled.has(minute) || Boolean(suspects[rule.id]?.has(minute));
    queries += minutes.filter(isSuspect).length;
    for (const { labels, since } of await pagesOf(instance, rule, minutes, isSuspect)) {
      pages++;
      bench.note(`false page at ${new Date(since).toISOString()}: ${JSON.stringify(labels)}`);
    }
  }
  const judged = runs.filter(({ end }) => end >= from);
  const failed = judged.filter(({ failure }) => failure).length;
  bench.note(`the quiet days have ${judged.length} runs, of which ${failed} failed, and took ${queries} queries`);
  return figure(`pages in ${days} quiet days`, "pages", [pages], atMost(0));
}

/** Each outage has an environment of its own, and begins at a random moment of one minute. From then on, every run fails. */
async function outages(bench: Bench, instance: Runlight, from: number, people: number, hasUserIds: boolean) {
  const random = new Random(bench.flags.seed + people);
  const onsets = Array.from({ length: OUTAGES }, () => from + random.between(0, MINUTE));
  const runs = onsets.flatMap((onset, index) => {
    const outage = (time: number) => (time >= onset ? "error" : undefined);
    const population = {
      environment: String(index),
      agent: "support",
      hasUserIds,
      arrivals: () => people,
      outage,
    } as const;
    return trafficOf(random, population, from - HOUR, from + OUTAGE_MINUTES * MINUTE);
  });
  await storeRuns(instance.database, runs);

  const rule = PAGES.find(({ id }) => id === "success-burn-fast") as Rule;
  const pages = await pagesOf(instance, rule, minutesFrom(from + MINUTE, OUTAGE_MINUTES));
  const paged = onsets.map((onset, index) => {
    const page = pages.find(({ labels }) => labels.environment === String(index));
    return page ? (page.since + STORED_AFTER_MS - onset) / 1000 : undefined;
  });
  const delays = paged.map((seconds) => seconds ?? OUTAGE_MINUTES * 60);
  const unpaged = paged.filter((seconds) => seconds === undefined).length;
  const inTime = delays.filter((seconds) => seconds <= 180).length;
  const name = `${people} a minute, ${hasUserIds ? "with" : "without"} user ids`;
  bench.note(`${name}: ${inTime} of ${OUTAGES} outages paged within 3 minutes`);
  if (unpaged > 0) bench.note(`${name}: ${unpaged} had not paged after ${OUTAGE_MINUTES} minutes, and count as that`);
  return figure(`outage to page, people: ${name}`, "s", delays, people > 1 ? atMost(180) : undefined);
}

export const paging: Part = {
  name: "paging",
  title: "Paging, in simulated traffic",
  measure: (bench) =>
    withInstance(bench.runlight, async (instance) => {
      // A Monday, so that a seed gives the same traffic on any day. It is recent, because old runs expire.
      const monday = Math.floor(Date.now() / (7 * DAY)) * 7 * DAY + 4 * DAY;
      const from = monday - 7 * DAY * Math.ceil(bench.flags.quietDays / 7 + 3);
      const figures: Figure[] = [];
      for (const [index, [people, hasUserIds]] of OUTAGE_TRAFFIC.entries())
        figures.push(await outages(bench, instance, monday - (13 - index) * DAY, people, hasUserIds));
      return [...figures, await quietDays(bench, instance, from)];
    }),
};
