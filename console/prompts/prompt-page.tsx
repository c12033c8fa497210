import type { ComponentChildren } from "preact";
import type { Dashboard } from "../../collector/api/schemas/dashboards.ts";
import type { Prompt, PromptComparison, PromptVersion } from "../../collector/api/schemas/prompts.ts";
import { formatTime } from "../../src/input/time.ts";
import { costMark } from "../../src/output/figures.ts";
import { get } from "../api.ts";
import { FIGURE_COLUMNS, Notes } from "../breakdown/figures.tsx";
import { CopyButton } from "../components/copy-button.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { RangePicker } from "../components/range-picker.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { shortText, TextBlock } from "../components/text.tsx";
import { UNKNOWN, usd } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { endedRunsHref, SelectionFilters, useRunSelection } from "../runs/use-run-selection.tsx";
import { appLocation, hrefOf, runHref } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { promptHref } from "./prompts-page.tsx";
import { TextDiff } from "./text-diff.tsx";

export function PromptPage({ hash, overview }: { hash: string; overview: Dashboard }) {
  const { timeRange, query, inputs } = useRunSelection();
  const baseline = appLocation.value.query.get("baseline");
  const path = `prompts/${encodeURIComponent(hash)}?${query}${baseline ? `&baseline=${encodeURIComponent(baseline)}` : ""}`;
  const request = useRequest(
    async (signal) => query && { query, comparison: await get<PromptComparison>(path, signal) },
    [...inputs, baseline],
  );
  return (
    <div class="page">
      <PageHeader title={baseline ? "Prompt comparison" : "Prompt version"}>
        <a href={hrefOf("/prompts", { baseline: undefined }, appLocation.value.query)}>All versions</a>
        <RangePicker timeRange={timeRange} />
      </PageHeader>
      <SelectionFilters overview={overview} timeRange={timeRange} />
      {request.error && <ErrorMessage {...request} />}
      <Notes warnings={request.value?.comparison.warnings} />
      {!request.value && request.loading && <Loading />}
      {request.value && (
        <div class="prompt" aria-busy={request.loading}>
          <div class="prompt-texts">
            <Texts {...request.value.comparison} />
          </div>
          <FigureComparison {...request.value} />
        </div>
      )}
    </div>
  );
}

function Texts({ version, baseline, diff }: PromptComparison) {
  if (!diff || !baseline) {
    return (
      <>
        {baseline && <p class="warning">The texts cannot be compared, because not both of them are stored.</p>}
        {baseline && <PromptText prompt={baseline} />}
        <PromptText prompt={version} />
      </>
    );
  }
  return (
    <section class="card" aria-label="Difference">
      <div class="toolbar">
        <span>
          From <del>{baseline.prompt_hash}</del> to <ins>{version.prompt_hash}</ins>
        </span>
        <span class="controls">
          <a href={promptHref(baseline.prompt_hash, version.prompt_hash)}>Swap</a>
          {diff.patch && <CopyButton label="Copy as a patch" text={() => diff.patch ?? ""} />}
        </span>
      </div>
      <TextDiff key={baseline.prompt_hash} changes={diff.changes} />
    </section>
  );
}

const MISSING_TEXT = {
  not_captured: "The text was not captured. Its runs were sent with content off, so only a fingerprint is stored.",
  hidden: "The text is hidden from you.",
  expired: "The text has expired. The runs that had it are older than the retention period for content.",
};

function PromptText({ prompt: { prompt_hash, content, text } }: { prompt: Prompt }) {
  return (
    <section class="card" aria-label={`Text of ${prompt_hash}`}>
      <div class="toolbar">
        <code>{prompt_hash}</code>
        {text && <CopyButton label="Copy text" text={() => text} />}
      </div>
      {content === "text" ? <TextBlock text={text ?? ""} /> : <Empty>{MISSING_TEXT[content]}</Empty>}
    </section>
  );
}

const names = (list: string[]): string => shortText(list.join(", ")) || UNKNOWN;

const costPerRun = (figures: PromptVersion): string =>
  figures.cost_usd === null ? UNKNOWN : costMark(figures) + usd(figures.cost_usd / figures.runs);

function FigureComparison({ comparison, query }: { comparison: PromptComparison; query: URLSearchParams }) {
  const { zone } = preferences.value;
  const prompts = [comparison.baseline ?? [], comparison.version].flat();
  const rows: [string, (figures: PromptVersion) => ComponentChildren][] = [
    ...FIGURE_COLUMNS.map(({ order, title, text }): (typeof rows)[number] => [
      title,
      (figures) =>
        order === "runs" ? (
          <a href={endedRunsHref(query, { prompt: figures.prompt_hash })}>{text(figures)}</a>
        ) : (
          text(figures)
        ),
    ]),
    ["Cost per run", costPerRun],
    ["Agent", ({ agents }) => names(agents)],
    ["Releases", ({ releases }) => names(releases)],
    ["Models", ({ models }) => names(models)],
    ["Tool definitions", ({ tools_hashes }) => names(tools_hashes)],
    ["First seen", ({ first_seen }) => formatTime(first_seen, zone)],
    ["Last seen", ({ last_seen }) => formatTime(last_seen, zone)],
  ];
  return (
    <section class="card scroll" aria-label="Figures">
      <table class="side-by-side">
        <thead>
          <tr>
            <th>In this time range</th>
            {prompts.map(({ prompt_hash }, at) => (
              <th key={at}>
                <code>{prompt_hash}</code>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([title, show]) => (
            <tr key={title}>
              <td class="faint">{title}</td>
              {prompts.map(({ figures }, at) => (
                <td key={at}>{figures ? show(figures) : title === "Runs" ? "0" : UNKNOWN}</td>
              ))}
            </tr>
          ))}
          <tr>
            <td class="faint">A recent run</td>
            {prompts.map(({ run_id }, at) => (
              <td key={at}>
                <a href={runHref(run_id)}>{shortText(run_id.slice(0, 12))}</a>
              </td>
            ))}
          </tr>
        </tbody>
      </table>
    </section>
  );
}
