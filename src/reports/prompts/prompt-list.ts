import type { EndedRuns } from "../../runs/breakdown-request.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { type Figures, figuresOf, groupRuns } from "../breakdown/groups.ts";
import { figureNotes, modelFilterNotes, NOT_LIVE, sourceNotes } from "../breakdown/notes.ts";
import { plural } from "../document/numbers.ts";
import { runCondition } from "../run-list.ts";

/** What the selected runs of one version have in common. The times and names come from those runs alone. */
interface Usage {
  first_seen: string;
  last_seen: string;
  agents: string[];
  releases: string[];
  models: string[];
  tools_hashes: string[];
}

export interface PromptVersion extends Figures, Usage {
  prompt_hash: string;
}

export interface PromptList {
  /** By agent, and newest first. `previous` is the listed version of the same agent that appeared last before it. */
  versions: (PromptVersion & { previous: string | null })[];
  version_count: number;
  notes: string[];
}

const MAX_NAMES = 50;
const names = (array: string): string =>
  `arraySort(groupUniqArrayArray(${MAX_NAMES})(arrayFilter(name -> name != '', ${array})))`;

const USAGE: Record<keyof Usage, string> = {
  first_seen: "min(run.started_at)",
  last_seen: "max(run.started_at)",
  agents: names("[run.agent]"),
  releases: names("[run.release]"),
  models: names("run.request_models"),
  tools_hashes: names("[run.tools_hash]"),
};

/** With at least this many versions, and fewer than two runs for each, the prompt probably differs in every run. */
const MANY_VERSIONS = 20;

/** Beyond `limit`, the versions with the fewest runs are left out. */
export async function listPrompts(sql: Sql, request: EndedRuns & { limit: number }, now: number): Promise<PromptList> {
  const { groups, count, total } = await groupRuns<Usage & { not_live: number }>(
    sql,
    // The runs without a hash come first, so that the limit cannot hide them.
    {
      view: "runs",
      key: "run.prompt_hash",
      extra: { ...USAGE, not_live: NOT_LIVE },
      order: "value != '', runs DESC",
      limit: request.limit + 1,
    },
    runCondition({ ...request, ended: true }, now),
  );
  const unhashed = groups.find(({ value }) => value === "")?.stored_runs ?? 0;
  const version_count = count - Math.sign(unhashed);
  const newestFirst = groups
    .filter(({ value }) => value !== "")
    .slice(0, request.limit)
    .map(({ value, first_seen, last_seen, agents, releases, models, tools_hashes, ...figures }) => ({
      prompt_hash: value,
      ...{ first_seen, last_seen, agents, releases, models, tools_hashes },
      ...figuresOf(figures),
    }))
    .sort((a, b) => b.first_seen.localeCompare(a.first_seen));
  const versions = newestFirst.map((version, at) => {
    const isSameAgent = ({ agents }: Usage) =>
      agents.length + version.agents.length === 0 || agents.some((agent) => version.agents.includes(agent));
    return { ...version, previous: newestFirst.slice(at + 1).find(isSameAgent)?.prompt_hash ?? null };
  });

  const notes = [...figureNotes(total), ...modelFilterNotes(request), ...sourceNotes(total.not_live ?? 0, request)];
  if (unhashed > 0) {
    notes.push(
      `No version is known for ${plural(unhashed, "run")}, which had no system prompt or were sent without content. With content off, the SDK needs RUNLIGHT_FINGERPRINT_KEY to tell versions apart.`,
    );
  }
  if (version_count >= MANY_VERSIONS && total.stored_runs - unhashed < 2 * version_count) {
    notes.push(
      "Most versions have a single run, so a system prompt probably holds a value that varies, such as the time or a user's name. Compare two versions to find it.",
    );
  }
  return { versions: versions.sort((a, b) => a.agents.join().localeCompare(b.agents.join())), version_count, notes };
}
