/** The releases, models, prompts and attributes of a problem's runs. */

import type { ProblemDetail } from "../../collector/api/schemas/problems.ts";
import { byAttribute, dimensionTitle, groupFilter } from "../../src/runs/dimensions.ts";
import { ScrollBox } from "../components/scroll-box.tsx";
import { shortText } from "../components/text.tsx";
import { count, format, plural } from "../format.ts";
import { DifferencesLimit } from "../incidents/differences-limit.tsx";
import { sharedQuery } from "../state/filters.ts";
import { hrefOf } from "../state/location.ts";
import { problemRunsHref } from "./links.ts";

interface Props {
  detail: ProblemDetail;
  selection: URLSearchParams;
}
type Distribution = ProblemDetail["distributions"][number];

/** The same dimension as the Breakdown page names it. */
const dimensionOf = ({ kind, key }: Pick<Distribution, "kind" | "key">): string =>
  kind === "attribute" ? byAttribute(key) : kind === "model" ? "request_model" : kind;

const runsHref = ({ detail, selection }: Props, by: string, value: string): string =>
  problemRunsHref(detail.problem.problem_id, selection, groupFilter(by, value, selection.getAll("where")));

const breakdownHref = ({ detail, selection }: Props, by: string): string =>
  hrefOf("/breakdown", { problem: detail.problem.problem_id, by, sort: "runs" }, selection);

const Share = ({ share }: { share: number }) => <span class="share" style={{ "--share": `${100 * share}%` }} />;

export function Contrasts(props: Props) {
  const { contrasts, healthy_runs } = props.detail;
  if (healthy_runs === 0) return <p class="faint">These agents have no healthy run in this range to compare with.</p>;
  const healthy = `${plural(healthy_runs, "healthy run")} of the same agents`;
  if (contrasts.length === 0) {
    return (
      <p class="faint">
        No release, model, prompt or attribute is clearly more common in these runs than in {healthy}.
      </p>
    );
  }
  return (
    <>
      <ScrollBox>
        <table class="contrasts">
          <thead>
            <tr>
              <th>Value</th>
              <th>Runs with the problem</th>
              <th>Healthy runs</th>
            </tr>
          </thead>
          <tbody>
            {contrasts.map((contrast) => {
              const by = dimensionOf(contrast);
              return (
                <tr key={`${by}=${contrast.value}`}>
                  <td>
                    <span class="faint">{shortText(dimensionTitle(by))}</span>{" "}
                    {contrast.kind === "prompt" ? (
                      <a
                        href={hrefOf(`/prompts/${contrast.value}`, sharedQuery())}
                        title="Show this prompt, and what changed in it"
                      >
                        {shortText(contrast.value)}
                      </a>
                    ) : (
                      shortText(contrast.value)
                    )}
                  </td>
                  <td class="critical">
                    <Share share={contrast.share} />
                    <a href={runsHref(props, by, contrast.value)}>{format(contrast.share, "ratio")}</a>
                  </td>
                  <td>
                    <Share share={contrast.healthy_share} />
                    {format(contrast.healthy_share, "ratio")}
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </ScrollBox>
      <DifferencesLimit shown={contrasts.length} />
      <p class="faint">The comparison is with {healthy}. A difference is a lead, and does not prove a cause.</p>
    </>
  );
}

const SHOWN_DISTRIBUTIONS = 4;

/** Attributes come first, because they name the customers. An id that differs in every run says nothing. */
function usefulness({ kind, distinct, values }: Distribution): number {
  if (distinct === 1 || (values[0]?.runs === 1 && distinct > values.length)) return 0;
  return kind === "attribute" ? 1 + distinct : 1;
}

export function Distributions(props: Props) {
  const { distributions, in_range } = props.detail;
  const sorted = distributions.toSorted((a, b) => usefulness(b) - usefulness(a));
  const views = sorted.map((each) => <DistributionView key={dimensionOf(each)} distribution={each} {...props} />);
  return (
    <>
      {in_range.users === null ? (
        <p class="faint">These runs name no user.</p>
      ) : (
        <a href={breakdownHref(props, "user")}>List the {plural(in_range.users, "user")}</a>
      )}
      {views.slice(0, SHOWN_DISTRIBUTIONS)}
      {views.length > SHOWN_DISTRIBUTIONS && (
        <details>
          <summary>{views.length - SHOWN_DISTRIBUTIONS} more</summary>
          {views.slice(SHOWN_DISTRIBUTIONS)}
        </details>
      )}
    </>
  );
}

function DistributionView({ distribution, ...props }: Props & { distribution: Distribution }) {
  const { values, distinct } = distribution;
  const by = dimensionOf(distribution);
  return (
    <div class="distribution">
      <header>
        <h3 class="clip">{shortText(dimensionTitle(by))}</h3>
        <a href={breakdownHref(props, by)} title={`Break down by ${shortText(dimensionTitle(by))}`}>
          {distinct > values.length ? `All ${count(distinct)}` : "Breakdown"}
        </a>
      </header>
      {values.map(({ value, runs }) => (
        <a key={value} href={runsHref(props, by, value)}>
          <span class="clip">{shortText(value)}</span>
          <Share share={runs / props.detail.in_range.runs} />
          <span class="number">{count(runs)}</span>
        </a>
      ))}
    </div>
  );
}
