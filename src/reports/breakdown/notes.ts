/** Sentences that a reader needs in order to trust the figures of groups of runs. */
import { isEstimated } from "../../output/figures.ts";
import type { RunSelection } from "../../runs/run-filter.ts";
import { count, plural } from "../document/numbers.ts";
import type { Figures } from "./groups.ts";

/** Says why a total is an estimate or a lower bound. */
export const figureNotes = (total: Figures): string[] =>
  [
    isEstimated(total) &&
      `Some traces are sampled, so the figures marked ~ are estimates: ${count(total.stored_runs)} stored runs stand for about ${count(total.runs)}.`,
    total.unpriced_calls > 0 &&
      `The cost leaves out ${plural(total.unpriced_calls, "model call")} without a price or token counts, wholly or in part. A cost marked ≥ is at least that much.`,
  ].filter((note) => typeof note === "string");

export const modelFilterNotes = ({ model }: Pick<RunSelection, "model">): string[] =>
  model === undefined
    ? []
    : ["Tokens and cost cover only the calls to the models in the filter, and not the whole runs."];

/** The aggregate that `sourceNotes` takes. */
export const NOT_LIVE = "countIf(run.source != 'live')";

export const sourceNotes = (notLive: number, { source }: Pick<RunSelection, "source">): string[] =>
  notLive > 0 && source === undefined
    ? [
        `The figures include ${plural(notLive, "run")} from trials, replays or imports. Filter on the source "live" to leave them out.`,
      ]
    : [];
