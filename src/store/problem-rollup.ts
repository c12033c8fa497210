/** Keeps the table `problem_hours`, from which `problem-views.ts` reads the hours that no longer change. */
import { DETAIL_FILTERS } from "../sql/problem-rows.ts";
import { ChangedRuns, GIVEN_HOURS, type Hour, hourChecksums } from "./changed-runs.ts";
import type { Database } from "./database.ts";
import { HOURLY, hourlyFromRuns, ROLLUP_CONSUMER, TRAFFIC, trafficFromRuns } from "./problem-views.ts";
import { nextVersion } from "./runs.ts";

const HOURS_PER_STATEMENT = 24;

const COLUMNS = Object.keys(HOURLY) as (keyof typeof HOURLY)[];

const NESTED = { problem: ["id", ...COLUMNS], traffic: Object.keys(TRAFFIC) };
const eachColumn = (sql: (nested: string, name: string, index: number) => string): string =>
  Object.entries(NESTED)
    .flatMap(([nested, names]) => names.map((name, index) => sql(nested, name, index)))
    .join(", ");

const joined = (nested: keyof typeof NESTED, rows: string): string => `
  LEFT JOIN (
    SELECT hour, groupArray((${NESTED[nested].map((name) => `hourly_${name}`).join(", ")})) AS entries
    FROM (${rows})
    GROUP BY hour) AS ${nested} ON ${nested}.hour = given.hour`;

const WITHOUT_DETAILS = Object.fromEntries(
  DETAIL_FILTERS.map((name) => [name, `defaultValueOfArgumentType(run.${name})`]),
);

/** An hour that has lost all its problems needs a row too, to replace the earlier one. */
function rowsOfHours(isDetailed: boolean): string {
  const blanks = isDetailed ? {} : WITHOUT_DETAILS;
  return `
  SELECT
    given.hour,
    ${isDetailed},
    {version:UInt64},
    {checksums:Array(UInt64)}[indexOf({hours:Array(UInt32)}, toUInt32(given.hour))],
    ${eachColumn((nested, _, index) => `tupleElement(${nested}.entries, ${index + 1})`)}
  FROM (SELECT toDateTime(arrayJoin({hours:Array(UInt32)}), 'UTC') AS hour) AS given
  ${joined("problem", hourlyFromRuns(COLUMNS, GIVEN_HOURS, { ...HOURLY, ...blanks }))}
  ${joined("traffic", trafficFromRuns(GIVEN_HOURS, { ...TRAFFIC, ...blanks }))}`;
}

const COMPUTE_HOURS = `
  INSERT INTO problem_hours (hour, is_detailed, version, checksum, ${eachColumn((nested, name) => `${nested}.${name}`)})
  ${rowsOfHours(false)}
  UNION ALL
  ${rowsOfHours(true)}`;

/** Any number of collectors may do this at once: the one that read an hour last wins. */
export class ProblemRollup {
  readonly #database: Database;
  readonly #changes: ChangedRuns;

  constructor(database: Database) {
    this.#database = database;
    this.#changes = new ChangedRuns(database, ROLLUP_CONSUMER);
  }

  /** Does what is due, unless another collector has done it. */
  async maintain(): Promise<void> {
    if (!(await this.#changes.isUpdateDue())) return;
    await this.update();
    await this.#changes.auditIfDue(() => this.audit());
  }

  update(settleMs?: number): Promise<void> {
    return this.#changes.consume((hours) => this.#compute(hours), settleMs);
  }

  /** Finds what the cursor cannot: runs that retention deleted, and an analysis that was stored very late. */
  async audit(): Promise<void> {
    const actual = await hourChecksums(this.#database);
    const rows = await this.#database.rows<{ hour: Hour; checksum: number }>(
      "SELECT toUInt32(stored.hour) AS hour, checksum FROM problem_hours AS stored FINAL",
    );
    const recorded = new Map(rows.map(({ hour, checksum }) => [hour, checksum]));
    const hours = [...new Set([...actual.keys(), ...recorded.keys()])];
    await this.#compute(hours.filter((hour) => (actual.get(hour) ?? 0) !== recorded.get(hour)));
  }

  async #compute(all: Hour[]): Promise<void> {
    for (let start = 0; start < all.length; start += HOURS_PER_STATEMENT) {
      const hours = all.slice(start, start + HOURS_PER_STATEMENT);
      const version = await nextVersion(this.#database);
      // The checksums are read first, so a run that arrives in between makes the next audit compute its hour again.
      const found = await hourChecksums(this.#database, hours);
      const checksums = hours.map((hour) => found.get(hour) ?? 0);
      await this.#database.command(COMPUTE_HOURS, { hours, checksums, version }, { join_use_nulls: 0 });
    }
  }
}
