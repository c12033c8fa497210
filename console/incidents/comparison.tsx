import type { IncidentList } from "../../collector/api/schemas/incidents.ts";
import { ScrollBox } from "../components/scroll-box.tsx";
import { count, duration, format } from "../format.ts";
import { DifferenceTable, percent, RunsLink } from "./claims.tsx";

export function Comparison({ during, before, differences }: IncidentList["comparison"]) {
  const earlier = `The ${duration(Date.parse(during.from) - Date.parse(before.from))} before`;
  return (
    <section class="card alert incident" aria-label="What was different about this time">
      <h2>What was different about this time</h2>
      <ScrollBox>
        <table>
          <thead>
            <tr>
              <th>Period</th>
              <th class="number">Runs</th>
              <th class="number">Failed</th>
              <th class="number">95th percentile</th>
              <th class="number">Cost per run</th>
            </tr>
          </thead>
          <tbody>
            {[during, before].map((period) => (
              <tr key={period.from}>
                <td>
                  {period === during ? `These ${duration(Date.parse(during.to) - Date.parse(during.from))}` : earlier}
                </td>
                <td class="number">
                  <RunsLink query={period.runs > 0 ? period.query : null}>{count(period.runs)}</RunsLink>
                </td>
                <td class="number">{percent(period.failed_share)}</td>
                <td class="number">{format(period.p95_ms, "ms")}</td>
                <td class="number">{format(period.cost_per_run_usd, "usd")}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </ScrollBox>
      {differences.length > 0 ? (
        <DifferenceTable rows={differences} titles={["This time", "Before"]} />
      ) : (
        <p class="faint">
          {during.runs > 0 && before.runs > 0
            ? "No release, prompt, model, tool or attribute is much more common than before."
            : "One of the two periods has no runs, so there is nothing to compare."}
        </p>
      )}
    </section>
  );
}
