import type { SenderList } from "../../collector/api/schemas/senders.ts";
import { DAY_MS } from "../input/history.ts";
import { type Figure, figure, under } from "../measure/figures.ts";
import { withInstance } from "../measure/measurement.ts";
import { costOf, repeat } from "../measure/queries.ts";
import { send } from "../measure/sender.ts";
import type { Part } from "./part.ts";

const SLICES = 24;
const COLUMNS = "record_id, signal, parent_span_id, name, kind, observed_kind, scope_name, resource, attributes";

/** The doctor reads no content, so the copies have none. Each slice is one part, as merges leave a day's inserts. */
const COPY = `
  INSERT INTO runlight.stored_records (trace_id, received_at, ${COLUMNS})
  SELECT
    lower(hex(sipHash128(trace_id, number, {end:Int64}))) AS copy_id,
    fromUnixTimestamp64Milli({end:Int64} - toInt64(cityHash64(copy_id) % ${DAY_MS / SLICES})),
    ${COLUMNS}
  FROM numbers({copies:UInt64}) AS copies
  CROSS JOIN runlight.original_records`;

export const senders: Part = {
  name: "senders",
  title: "The doctor's report on a day, through the API",
  measure: (bench) =>
    withInstance(bench.runlight, async (instance) => {
      const { rounds, spans, senderSpans } = bench.flags;
      const { database } = instance;
      const began = Date.now();
      await instance.drain(await send(instance.url, bench.load(Math.ceil(spans / 10)).values()));
      await database.command(
        `CREATE TABLE runlight.original_records ENGINE = Memory AS SELECT trace_id, ${COLUMNS} FROM runlight.stored_records`,
      );
      const originals = await database.number("SELECT count() FROM runlight.original_records");
      const copies = Math.ceil(senderSpans / originals / SLICES);
      for (let slice = SLICES - 1; slice >= 0; slice--)
        await database.command(COPY, { copies, end: began - (slice * DAY_MS) / SLICES });
      await database.settle();
      bench.note(`${await database.number("SELECT count() FROM runlight.stored_records")} spans are stored`);
      if ((await instance.api<SenderList>("senders")).senders.length === 0) bench.fail("no sender was listed");

      const figures: Figure[] = [];
      for (const [name, path] of Object.entries({
        "all senders": "senders",
        "an absent service": "senders?service=x",
      })) {
        const costs = await repeat(rounds, () => costOf(instance, () => instance.api(path)));
        const [times, cpu] = [costs.map(({ ms }) => ms), costs.map(({ cpuMs }) => cpuMs)];
        figures.push(figure(`${name}: time`, "ms", times, under(5000)), figure(`${name}: database's CPU`, "ms", cpu));
      }
      return figures;
    }),
};
