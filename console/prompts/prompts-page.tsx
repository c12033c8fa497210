import { useState } from "preact/hooks";
import type { Dashboard } from "../../collector/api/schemas/dashboards.ts";
import type { PromptList } from "../../collector/api/schemas/prompts.ts";
import { formatTime } from "../../src/input/time.ts";
import { get } from "../api.ts";
import { FIGURE_COLUMNS, FigureCells, Notes } from "../breakdown/figures.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { RangePicker } from "../components/range-picker.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { shortText } from "../components/text.tsx";
import { count, plural } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { endedRunsHref, SelectionFilters, useRunSelection } from "../runs/use-run-selection.tsx";
import { WidenRange } from "../runs/widen-range.tsx";
import { appLocation, hrefOf, navigate } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";

/** Keeps the page's filters and time range. */
export const promptHref = (hash: string, baseline?: string): string =>
  hrefOf(`/prompts/${hash}`, { baseline }, appLocation.value.query);

export function PromptsPage({ overview }: { overview: Dashboard }) {
  const { timeRange, query, inputs } = useRunSelection();
  const request = useRequest(
    async (signal) => query && { query, list: await get<PromptList>(`prompts?${query}`, signal) },
    inputs,
  );
  const list = request.value?.list;
  const [ticked, setTicked] = useState<string[]>([]);
  const [later, earlier] = (list?.versions ?? [])
    .filter(({ prompt_hash }) => ticked.includes(prompt_hash))
    .sort((a, b) => b.first_seen.localeCompare(a.first_seen));
  const toggle = (hash: string) =>
    setTicked(ticked.includes(hash) ? ticked.filter((each) => each !== hash) : [...ticked.slice(-1), hash]);

  return (
    <div class="page">
      <PageHeader
        title="Prompts"
        note="The versions of each agent's system prompt. Times and figures cover only this time range."
      >
        <RangePicker timeRange={timeRange} />
      </PageHeader>
      <SelectionFilters overview={overview} timeRange={timeRange} />
      {request.error && <ErrorMessage {...request} />}
      {!list && request.loading && <Loading />}
      <Notes {...list} />
      {list && (
        <div class="card" aria-busy={request.loading}>
          {list.versions.length === 0 ? (
            <Empty>
              No run in this time range has a recorded system prompt and matches these filters. <WidenRange />
            </Empty>
          ) : (
            <>
              <div class="toolbar">
                <span class="faint">{plural(list.version_count, "version")}. Tick any two to compare them.</span>
                <button
                  type="button"
                  disabled={!earlier}
                  onClick={() => later && navigate(promptHref(later.prompt_hash, earlier?.prompt_hash))}
                >
                  Compare
                </button>
              </div>
              <VersionTable list={list} query={request.value?.query} ticked={ticked} toggle={toggle} />
            </>
          )}
          {list.versions.length < list.version_count && (
            <footer class="pagination faint">
              Only the {count(list.versions.length)} versions with the most runs are shown. Add a filter to see others.
            </footer>
          )}
        </div>
      )}
    </div>
  );
}

interface TableProps {
  list: PromptList;
  query: URLSearchParams | undefined;
  ticked: string[];
  toggle(hash: string): void;
}

function VersionTable({ list, query, ticked, toggle }: TableProps) {
  const minute = (time: string) => formatTime(time, preferences.value.zone).slice(0, 16);
  return (
    <div class="scroll">
      <table class="versions">
        <thead>
          <tr>
            <th>Version</th>
            <th>Agent</th>
            <th>Releases</th>
            <th title="The first run in this time range">First seen</th>
            <th title="The last run in this time range">Last seen</th>
            {FIGURE_COLUMNS.map(({ title, meaning }) => (
              <th key={title} class="number" title={meaning}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {list.versions.map((version) => {
            const { prompt_hash: hash, previous } = version;
            const [agents, releases] = [version.agents, version.releases].map((names) => shortText(names.join(", ")));
            return (
              <tr key={hash}>
                <td>
                  <input
                    type="checkbox"
                    aria-label={`Compare ${hash}`}
                    checked={ticked.includes(hash)}
                    onChange={() => toggle(hash)}
                  />{" "}
                  <a href={promptHref(hash)}>
                    <code>{hash}</code>
                  </a>{" "}
                  {previous && (
                    <a class="tag active" href={promptHref(hash, previous)}>
                      What changed
                    </a>
                  )}
                </td>
                <td class="names" title={agents}>
                  {agents}
                </td>
                <td class="names" title={releases}>
                  {releases}
                </td>
                <td>{minute(version.first_seen)}</td>
                <td>{minute(version.last_seen)}</td>
                <FigureCells figures={version} runsHref={endedRunsHref(query, { prompt: hash })} />
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
