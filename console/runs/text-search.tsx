/** What a search for a phrase adds to the list of runs: its progress, a way to stop it, and the matching words. */
import { useState } from "preact/hooks";
import type { RunList } from "../../collector/api/schemas/runs.ts";
import type { SearchCoverage, TextMatch } from "../../collector/api/schemas/search.ts";
import { excerptOf, placeOf } from "../../src/search/excerpt.ts";
import { getWithProgress } from "../api.ts";
import { escapeInvisible, shortText } from "../components/text.tsx";
import { count, plural } from "../format.ts";
import { hrefOf } from "../state/location.ts";

interface Progress {
  soFar: RunList;
  stop(): void;
}

/** After `progress.stop()`, `fetchList` returns the runs that were found until then. */
export function useSearchProgress() {
  const [progress, setProgress] = useState<Progress>();
  async function fetchList(path: string, signal: AbortSignal): Promise<RunList> {
    setProgress(undefined);
    const stopped = new AbortController();
    let latest: RunList | undefined;
    try {
      return await getWithProgress<RunList>(path, AbortSignal.any([signal, stopped.signal]), (soFar) => {
        latest = soFar;
        setProgress({ soFar, stop: () => stopped.abort() });
      });
    } catch (error) {
      if (stopped.signal.aborted && latest) return latest;
      throw error;
    }
  }
  return { progress, fetchList };
}

export const isIncomplete = ({ coverage }: RunList): boolean => Boolean(coverage && coverage.searched < coverage.runs);

const searchedShare = ({ searched, runs }: SearchCoverage): string => `${count(searched)} of ${plural(runs, "run")}`;

export function SearchProgress({ soFar: { coverage }, stop }: Progress) {
  if (!coverage) return null;
  return (
    <div class="search-progress">
      <progress value={coverage.searched} max={coverage.runs} aria-label="Runs searched" />
      <span role="status">Searched {searchedShare(coverage)}</span>
      <button type="button" onClick={stop}>
        Stop
      </button>
    </div>
  );
}

export function SearchStopped({ coverage, retry }: { coverage: SearchCoverage; retry(): void }) {
  return (
    <div class="search-progress">
      <span class="warning" role="status">
        The search was stopped after {searchedShare(coverage)}, so this list is incomplete.
      </span>
      <button type="button" onClick={retry}>
        Search again
      </button>
    </div>
  );
}

/** Opens the step that holds the phrase, with the phrase marked. */
export const matchHref = (runId: string, { step_id, text }: TextMatch): string =>
  hrefOf(`/runs/${runId}`, { step: step_id, mark: text.trim() });

export function Excerpt({ match }: { match: TextMatch }) {
  const [before, text, after] = excerptOf(match).map(escapeInvisible);
  return (
    <>
      <span class="tag">{shortText(placeOf(match))}</span>{" "}
      <bdi>
        {before}
        <mark>{text}</mark>
        {after}
      </bdi>
      {match.count > 1 && <span class="faint"> and {count(match.count - 1)} more</span>}
    </>
  );
}
