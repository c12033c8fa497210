import { prepareHistory, repeatWithoutSteps } from "../input/history.ts";
import { asInProduction } from "../input/production.ts";
import { withInstance } from "../measure/measurement.ts";
import { send } from "../measure/sender.ts";
import { measureRules, timeRules } from "./alert-rules.ts";
import type { Part } from "./part.ts";
import { measureProblems } from "./problems.ts";

const DAYS = 30;

/** Filling the month takes most of the time, so both measurements share it. */
export const problemsAndAlerts: Part = {
  name: "problems-and-alerts",
  title: "Problems and built-in alert rules with a month stored, each request timed alone through the API",
  measure: (bench) =>
    withInstance(bench.runlight, async (instance) => {
      const { rounds, monthSteps, spans } = bench.flags;
      const originals = bench.load(Math.ceil(spans / 2), { transform: asInProduction });
      await instance.drain(await send(instance.url, originals.values()));
      const end = Date.now();
      const fill = await prepareHistory(instance.database, end, { withRollups: true });
      await fill(0, 0, monthSteps / DAYS);
      const withDay = await timeRules(instance, end, rounds);

      // Neither a rule nor a list reads the steps or findings of an earlier day.
      await repeatWithoutSteps(instance.database, DAYS - 1);
      bench.note(`a monthly budget covers ${new Date(end).getUTCDate()} days today`);
      return [
        ...(await measureProblems(bench, instance, end, DAYS)),
        ...(await measureRules(instance, end, rounds, withDay, DAYS)),
      ];
    }),
};
