import type { Panel } from "../definition.ts";
import { atLeast } from "../sql/aggregates.ts";
import { FROM, is, TO } from "../sql/placeholders.ts";
import { stackedSeries, table } from "../sql/queries.ts";

/** Of the viewer's filters, only the agent is recorded with a call of the judge. */
const rows = `FROM judge_calls\nWHERE at >= ${FROM} AND at <= ${TO} AND ${is("agent")}`;
const UNPRICED = "countIf(cost_usd IS NULL)";

export const JUDGE: Panel[] = [
  {
    id: "judge-calls",
    kind: "time",
    draw: "bars",
    title: "Calls of the judge",
    description:
      "Only an answered call can give findings. Of the filters, only the agent applies to the judge's panels.",
    width: 12,
    unit: "count",
    sql: stackedSeries({ time: "at", by: "outcome", value: "count()", rows }),
  },
  {
    id: "judge-cost",
    kind: "time",
    draw: "bars",
    title: "Cost of the judge",
    description: "It is split into failed runs, sampled runs and tried questions, and is no part of the agents' cost.",
    width: 12,
    unit: "usd",
    sql: stackedSeries({ time: "at", by: "purpose", value: "sum(cost_usd)", rows, unpriced: UNPRICED }),
  },
  {
    id: "judge-agents",
    title: "The judge by agent",
    description: "A finding without a true quotation is dropped. The budget is also charged for calls of unknown cost.",
    width: 24,
    ...table(
      {
        agent: ["Agent", "text"],
        calls: ["Calls", "count", "count()"],
        answered: ["Answered", "ratio", "countIf(outcome = 'answered') / count()"],
        kept: ["Findings", "count", "sum(length(labels))"],
        discarded: ["Dropped", "count", "sum(dropped)"],
        cost: ["Cost", "usd", "sum(cost_usd)"],
        charged: ["Charged to the budget", "usd", "sum(charged_usd)"],
        at_least: ["", "text", atLeast(UNPRICED)],
      },
      `${rows}\nGROUP BY agent\nORDER BY charged DESC, agent`,
    ),
    empty: "The judge is off, or made no call in this range.",
  },
];
