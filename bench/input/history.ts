/** Fills the tables by SQL: with copies of the runs that the real pipeline has put there, and with empty spans. */
import pLimit from "p-limit";
import { Database } from "../../src/store/database.ts";
import { ProblemRollup } from "../../src/store/problem-rollup.ts";
import { Rollups } from "../../src/store/rollups.ts";
import type { ClickHouse } from "../systems/clickhouse.ts";

export const DAY_MS = 86_400_000;
const SLICES_A_DAY = 8;
const WRITERS = 2;

/** Each problem becomes up to 30, of which a few are common and most are rare. */
const variedProblems = (column: string): string =>
  `arrayMap(each -> lower(hex(sipHash64(toString(each), floor(30 * pow(intHash32(dice) % 1000 / 1000, 4))))), ${column})`;

/** How a copy differs from its original, besides its shifted times. `dice` is its own hash, and `moment` its end. */
const VARIED: Record<string, string> = {
  run_id: "id",
  trace_id: "id",
  version: "toUInt64(moment)",
  received_at: "fromUnixTimestamp64Micro(moment)",
  agent: "concat(agent, '-', toString(dice % 5))",
  service: "concat('service-', toString(dice % 5))",
  environment: "if(intDiv(dice, 5) % 10 = 0, 'staging', 'production')",
  release: "concat('1.', toString(intDiv(moment + dice % 5 * 7e9, 4e10) % 1000))",
  source: "if(intDiv(dice, 50) % 50 = 0, 'trial', 'live')",
  task_id: "if(intDiv(dice, 50) % 50 = 0, concat('task-', toString(intDiv(dice, 2500) % 2000)), '')",
  user_id: "concat('user-', toString(bitShiftRight(dice, 24) % 100000))",
  attributes: "mapUpdate(attributes, map('tenant.id', concat('tenant-', toString(bitShiftRight(dice, 24) % 1000))))",
  conversation_id: "substring(id, 1, 16)",
  problem_ids: variedProblems("originals.problem_ids"),
  finding_problem_ids: variedProblems("originals.finding_problem_ids"),
  "step.response_id": "arrayMap(each -> if(each = '', '', concat(each, substring(id, 1, 6))), `step.response_id`)",
};

function copied({ name, type }: { name: string; type: string }): string {
  if (VARIED[name]) return VARIED[name];
  if (type.startsWith("DateTime64")) return `addMicroseconds(\`${name}\`, shift)`;
  if (type.startsWith("Array(DateTime64")) return `arrayMap(each -> addMicroseconds(each, shift), \`${name}\`)`;
  return `\`${name}\``;
}

/**
 * Writes the oldest run again beside the newest, as the analysis does when feedback comes days late. That part's one
 * granule then spans all of the history.
 */
export async function reviseOldestRun(database: ClickHouse): Promise<void> {
  await database.command(`
    INSERT INTO runlight.stored_runs
    SELECT * REPLACE (version + 1 AS version)
    FROM runlight.stored_runs FINAL
    WHERE run_id IN (SELECT arrayJoin([argMin(run_id, started_at), argMax(run_id, ended_at)]) FROM runlight.stored_runs)`);
}

/** Spans of other traces, spread over the days. Looking a trace up reads only their index, so they hold nothing. */
export async function addOtherSpans(database: ClickHouse, spans: number, days: number): Promise<void> {
  for (let day = 0; day < days; day++) {
    await database.command(
      `INSERT INTO runlight.stored_records (trace_id, record_id, signal, received_at)
       SELECT lower(hex(sipHash128({day:UInt32}, intDiv(number, 20)))), lower(hex(intHash64(number))), 'span',
         now() - toIntervalDay({day:UInt32})
       FROM numbers({spans:UInt64})`,
      { day, spans: Math.ceil(spans / days) },
    );
  }
  await database.settle();
}

/**
 * Returns a function that gives each day of a range `stepsADay` steps. Day 0 is the 24 hours before `end`. Only a text
 * search reads the runs' texts, and they take most of the time to copy, so they are left out unless it is measured.
 */
export async function prepareHistory(
  database: ClickHouse,
  end: number,
  { withTexts = false, withRollups = false } = {},
) {
  await database.command("CREATE TABLE runlight.originals ENGINE = Memory AS SELECT * FROM runlight.stored_runs FINAL");
  const { runs, steps } = await database.row<{ runs: number; steps: number }>(
    "SELECT count() AS runs, sum(step_count) AS steps FROM runlight.originals",
  );
  const allColumns = await database.rows<{ name: string; type: string }>(
    "SELECT name, type FROM system.columns WHERE database = 'runlight' AND table = 'originals'",
  );
  const columns = allColumns.filter(({ name }) => withTexts || !name.startsWith("text"));
  const sliceMs = DAY_MS / SLICES_A_DAY;
  const insert = `
    INSERT INTO runlight.stored_runs (${columns.map(({ name }) => `\`${name}\``)})
    WITH
      cityHash64(trace_id, number, {from:Int64}) AS dice,
      lower(hex(sipHash128(dice))) AS id,
      {from:Int64} * 1000 + toInt64(intHash64(dice) % ${sliceMs * 1000}) AS moment,
      moment - toUnixTimestamp64Micro(ended_at) AS shift
    SELECT ${columns.map(copied)}
    FROM numbers({copies:UInt64}) AS copies
    CROSS JOIN runlight.originals
    LIMIT {sliceRuns:UInt64}
    SETTINGS max_threads = 1, max_block_size = 4096, max_joined_block_size_rows = 4096`;

  return async (newestDay: number, oldestDay: number, stepsADay: number): Promise<void> => {
    const sliceRuns = Math.ceil((stepsADay * runs) / steps / SLICES_A_DAY);
    const copies = Math.ceil(sliceRuns / runs);
    const count = (oldestDay - newestDay + 1) * SLICES_A_DAY;
    const starts = Array.from({ length: count }, (_, i) => end - (oldestDay + 1) * DAY_MS + i * sliceMs);
    await pLimit(WRITERS).map(starts, (from) => database.command(insert, { from, copies, sliceRuns }));
    await rollUpProblems(database);
    if (withRollups) await rollUp(database);
  };
}

/** The copies have versions in the past, behind the rollup's cursor, so only an audit finds them. */
async function rollUpProblems(database: ClickHouse): Promise<void> {
  await database.settle();
  const writer = new Database(database.writer);
  await new ProblemRollup(writer).audit().finally(() => writer.close());
}

/** Does at once what a collector does over time, once the runs have settled. */
export async function rollUp(database: ClickHouse): Promise<void> {
  const writer = new Database(database.writer);
  try {
    const rollups = new Rollups(writer);
    await rollups.markChanged();
    await rollups.audit();
    while (await rollups.computeStep());
  } finally {
    await writer.close();
  }
  await database.settle();
}

/**
 * Repeats day 1 and its rollups on each earlier day up to `oldestDay`, which is much quicker than filling those days. The
 * copies lack the ids and texts of steps and findings. The hours that two days share are left to `rollUp`.
 */
export async function repeatSecondDay(database: ClickHouse, end: number, oldestDay: number): Promise<void> {
  const [from, to] = [2, 1].map((days) => `toDateTime(${Math.floor((end - days * DAY_MS) / 1000)})`);
  const sources = {
    stored_runs: `started_at >= ${from} - 3600 AND ended_at >= ${from} AND ended_at < ${to}`,
    rollups: `run_hour >= ${from} AND run_hour < ${to} - 4500`,
  };
  for (const [table, condition] of Object.entries(sources)) {
    const columns = await database.rows<{ name: string; type: string }>(
      `SELECT name, type FROM system.columns
       WHERE database = 'runlight' AND table = {table:String} AND default_kind = ''
         AND (type != 'Array(String)' OR name = 'step.detail' OR table = 'rollups') AND NOT startsWith(name, 'text')`,
      { table },
    );
    const shifted = columns.map(({ name, type }) => {
      if (type.startsWith("DateTime")) return `subtractDays(${name}, {days:UInt32})`;
      return type.startsWith("Array(DateTime")
        ? `arrayMap(each -> subtractDays(each, {days:UInt32}), \`${name}\`)`
        : `\`${name}\``;
    });
    const insert = `INSERT INTO runlight.${table} (${columns.map(({ name }) => `\`${name}\``)})
      SELECT ${shifted} FROM runlight.second_day`;
    await database.command(
      `CREATE OR REPLACE TABLE runlight.second_day ENGINE = Memory AS
       SELECT ${columns.map(({ name }) => `\`${name}\``)} FROM runlight.${table} WHERE ${condition}`,
    );
    const shifts = Array.from({ length: oldestDay - 1 }, (_, i) => i + 1);
    await pLimit(WRITERS).map(shifts, (days) => database.command(insert, { days }));
  }
  await database.command("DROP TABLE runlight.second_day");
}

/** Repeats the stored runs on each of `days` earlier days. The copies have no steps or findings, which makes them quick to write. */
export async function repeatWithoutSteps(database: ClickHouse, days: number): Promise<void> {
  const columns = await database.rows<{ name: string; type: string }>(
    `SELECT name, type FROM system.columns
     WHERE database = 'runlight' AND table = 'originals' AND NOT match(name, '^(step[._]|finding[._]|text|tool_shapes|problem_groupings)')`,
  );
  const names = columns.map(({ name }) => `\`${name}\``);
  await database.command(
    `CREATE TABLE runlight.last_day ENGINE = Memory AS SELECT ${names} FROM runlight.stored_runs FINAL`,
  );
  const varied: Record<string, string> = {
    version: `version - {day:UInt32} * ${DAY_MS * 1000}`,
    user_id: "concat('user-', toString(cityHash64(trace_id, {day:UInt32}) % 100000))",
  };
  const shifted = columns.map(
    ({ name, type }) =>
      varied[name] ?? (type.startsWith("DateTime64") ? `subtractDays(${name}, {day:UInt32})` : `\`${name}\``),
  );
  const insert = `INSERT INTO runlight.stored_runs (${names}) SELECT ${shifted} FROM runlight.last_day`;
  const oldestFirst = Array.from({ length: days }, (_, index) => days - index);
  await pLimit(WRITERS).map(oldestFirst, (day) => database.command(insert, { day }));
  await Promise.all([rollUpProblems(database), rollUp(database)]);
}
