import { alterTable, type Layout, localTable } from "../layout.ts";

/** Few senders have a clock that is finer than a microsecond, and GCD finds the unit that they use. */
const TIMES = "GCD, Delta, ZSTD(1)";

const RECORD_CODECS = { started_at: TIMES, ended_at: TIMES, received_at: TIMES, attributes: "ZSTD(3)" };
const RUN_CODECS = { "step.started_at": "Delta, ZSTD(1)" };

/** Each row is merged fewer times when a merge takes more parts, but a lookup by id then visits more parts. */
const RECORD_SETTINGS = "min_parts_to_merge_at_once = 32, merge_selector_base = 20";

/** Runs have over a hundred columns. Merging a few thousand of them into one file costs less than half as much. */
const RUN_SETTINGS = `
  min_parts_to_merge_at_once = 16,
  merge_selector_base = 12,
  min_bytes_for_wide_part = ${160 * 2 ** 20},
  vertical_merge_algorithm_min_rows_to_activate = 32768`;

/** Changes how new parts are compressed and merged. The stored parts stay as they are until their next merge. */
export function storageSettings(layout: Layout): string[] {
  const tune = (table: string, codecs: Record<string, string>, settings: string) => {
    const local = localTable(table, layout);
    const changes = Object.entries(codecs).map(([column, codec]) => `MODIFY COLUMN \`${column}\` CODEC(${codec})`);
    return [
      alterTable(local, changes, layout),
      alterTable(local, [`MODIFY SETTING default_compression_codec = 'ZSTD(1)', ${settings}`], layout),
    ];
  };
  return [...tune("stored_records", RECORD_CODECS, RECORD_SETTINGS), ...tune("stored_runs", RUN_CODECS, RUN_SETTINGS)];
}
