import type { SearchResult } from "../../src/reports/text-search.ts";
import { DAY_MS, prepareHistory } from "../input/history.ts";
import { type Figure, figure, under } from "../measure/figures.ts";
import { withInstance } from "../measure/measurement.ts";
import { type Cost, costOf } from "../measure/queries.ts";
import { send } from "../measure/sender.ts";
import type { Part } from "./part.ts";

/** The least that a search must do: read every text once. */
const PLAIN_SCAN = "SELECT sum(arraySum(each -> ascii(each), texts)) FROM runlight.stored_runs";

/** An id from a tool's arguments, which few runs have. */
const AN_ID = `
  SELECT extract(text, '[A-Za-z]+[0-9]{7}') AS id
  FROM runlight.run_texts ARRAY JOIN texts AS text, kinds AS kind
  WHERE kind = 'arguments' AND id != ''
  ORDER BY id LIMIT 1`;

export const search: Part = {
  name: "search",
  title: "Text search over a day, through the API",
  measure: (bench) =>
    withInstance(bench.runlight, async (instance) => {
      const { rounds, spans, searchSpans } = bench.flags;
      const { database } = instance;
      await instance.drain(await send(instance.url, bench.load(Math.ceil(spans / 2)).values()));
      const { id } = await database.row<{ id: string }>(AN_ID);
      const end = Date.now();
      const fill = await prepareHistory(database, end, { withTexts: true });
      await fill(0, 0, searchSpans);
      const stored = await database.row<{ runs: number; steps: number }>(
        "SELECT count() AS runs, sum(step_count) AS steps FROM runlight.runs",
      );
      bench.note(`${stored.runs} runs of ${stored.steps} spans, most of them copies of those that were sent`);

      const phrases = {
        "an order number": id,
        "a word in nearly every run": "the",
        "English words": "promised a refund",
        "Japanese words": "返金",
        // No fixed bytes begin its pattern, so ClickHouse cannot skip ahead.
        "Greek words": "επιστροφή χρημάτων",
      };
      const figures: Figure[] = [];
      const overScan: number[] = [];
      const bytesOverScan: number[] = [];
      for (const [name, text] of Object.entries(phrases)) {
        const query = new URLSearchParams({ text, from: String(end - DAY_MS), to: String(end) });
        const costs: [search: Cost, scan: Cost][] = [];
        let total = 0;
        for (let round = 0; round < rounds; round++) {
          const cost = await costOf(
            instance,
            async () => ({ total } = await instance.api<SearchResult>(`runs?${query}`)),
          );
          costs.push([cost, await costOf(instance, () => database.row(PLAIN_SCAN))]);
        }
        bench.note(`${total} runs hold "${text}"`);
        if (total === 0 && text === id) bench.fail(`the search did not find ${id}, which is stored`);
        figures.push(
          figure(
            `${name}: time`,
            "ms",
            costs.map(([cost]) => cost.ms),
            under(2000),
          ),
          figure(
            `${name}: database's CPU`,
            "ms",
            costs.map(([cost]) => cost.cpuMs),
          ),
        );
        overScan.push(Math.min(...costs.map(([cost, scan]) => cost.cpuMs / scan.cpuMs)));
        bytesOverScan.push(...costs.map(([cost, scan]) => cost.bytes / scan.bytes));
      }
      return [
        ...figures,
        figure("slowest search / plain scan: CPU", "times", [Math.max(...overScan)]),
        figure("most bytes read by a search / plain scan", "times", [Math.max(...bytesOverScan)]),
      ];
    }),
};
