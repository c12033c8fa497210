import type { Dashboard } from "../../collector/api/schemas/dashboards.ts";
import type { LabelList, ReviewList } from "../../collector/api/schemas/reviews.ts";
import { FINDING_FILTERS } from "../../src/reviews/constants.ts";
import { get } from "../api.ts";
import { PageHeader } from "../components/page-header.tsx";
import { RangePicker } from "../components/range-picker.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { plural } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { RunFilters } from "../runs/run-filters.tsx";
import { navigate } from "../state/location.ts";
import { mayWrite, needsWrite } from "../state/session.ts";
import { LabelTable } from "./label-table.tsx";
import { LatestReviews } from "./latest-reviews.tsx";
import { selectionHref, useFindingSelection } from "./selection.ts";

const LATEST_REVIEWS = 20;

export function LabelsPage({ overview }: { overview: Dashboard }) {
  const { timeRange, query, inputs } = useFindingSelection();
  const request = useRequest(async (signal) => {
    if (!query) return undefined;
    const [list, latest] = await Promise.all([
      get<LabelList>(`labels?${query}`, signal),
      get<ReviewList>(`reviews?${query}&limit=${LATEST_REVIEWS}`, signal),
    ]);
    return { ...list, latest, query };
  }, inputs);
  const { value } = request;
  const error = timeRange.error ?? request.error;

  return (
    <div class="page">
      <PageHeader title="Labels" note="How often each label is right on your traffic, according to your reviews.">
        <RangePicker timeRange={timeRange} />
      </PageHeader>
      {timeRange.range && <RunFilters overview={overview} range={timeRange.range} only={FINDING_FILTERS} />}
      {error && <ErrorMessage error={error} retry={request.error ? request.retry : undefined} />}
      {!value && request.loading && <Loading />}
      {value?.warnings?.map((warning) => (
        <ErrorMessage key={warning} error={warning} />
      ))}
      {value && <Labels labels={value.labels} isLoading={request.loading} />}
      {value && value.latest.total > 0 && <LatestReviews list={value.latest} query={value.query} />}
    </div>
  );
}

function Labels({ labels, isLoading }: Pick<LabelList, "labels"> & { isLoading: boolean }) {
  const found = labels.filter(({ findings }) => findings > 0);
  const others = labels.filter(({ findings }) => findings === 0);
  return (
    <section class="card label-list" aria-label="Precision" aria-busy={isLoading}>
      {found.length === 0 ? (
        <Empty>No run in this time range has a finding and matches these filters.</Empty>
      ) : (
        <>
          <div class="toolbar">
            <span class="faint">
              {mayWrite()
                ? "The queue draws findings at random. Reviews of findings that you pick yourself can bias the figures."
                : needsWrite("review findings")}
            </span>
            <button
              type="button"
              class="primary"
              disabled={!mayWrite() || found.every(({ findings, reviewed }) => findings === reviewed)}
              onClick={() => navigate(selectionHref("/labels/review"))}
            >
              Review findings
            </button>
          </div>
          <LabelTable labels={found} />
        </>
      )}
      {others.length > 0 && (
        <details>
          <summary>{plural(others.length, "label")} without findings</summary>
          <LabelTable labels={others} />
        </details>
      )}
    </section>
  );
}
