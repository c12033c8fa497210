import { FINGERPRINT_PREFIX } from "../../contract/attributes.ts";
import type { EndedRuns } from "../../runs/breakdown-request.ts";
import { promptHashOf } from "../../runs/excerpt.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import type { LoadExcerpts, RunIds } from "../conversations.ts";
import { NotFoundError } from "../report-error.ts";
import { listPrompts, type PromptVersion } from "./prompt-list.ts";
import { diffTexts, type TextDiff } from "./text-diff.ts";

export interface PromptDetail {
  prompt_hash: string;
  /** Says whether there is a `text`, and if not, why. */
  content: "text" | "not_captured" | "expired" | "hidden";
  text: string | null;
  /** A recent run with this prompt. */
  run_id: string;
  /** Null if none of the selected runs has this prompt. */
  figures: PromptVersion | null;
}

export interface PromptComparison {
  version: PromptDetail;
  baseline: PromptDetail | null;
  /** From the baseline to the version. Null unless both have their text. */
  diff: TextDiff | null;
}

/** One run would do, unless its trace has lost the record that holds the prompt. */
const CANDIDATES = 3;

/** The text is taken from a run of any time. Only the figures depend on the filters. */
export async function comparePrompts(
  sql: Sql,
  { hash, baseline, ...filter }: EndedRuns & { hash: string; baseline?: string },
  loadExcerpts: LoadExcerpts | "hidden",
  now: number,
): Promise<PromptComparison> {
  const hashes = baseline ? [hash, baseline] : [hash];
  const [{ versions }, texts] = await Promise.all([
    listPrompts(sql, { ...filter, prompt: hashes, limit: hashes.length }, now),
    Promise.all(hashes.map((each) => findText(sql, each, loadExcerpts))),
  ]);
  const [later, earlier = null] = texts.map((found): PromptDetail => {
    const listed = versions.find(({ prompt_hash }) => prompt_hash === found.prompt_hash);
    if (!listed) return { ...found, figures: null };
    const { previous: _, ...figures } = listed;
    return { ...found, figures };
  }) as [PromptDetail, PromptDetail?];
  const diff = earlier?.text && later.text ? diffTexts(earlier.text, later.text, [earlier.prompt_hash, hash]) : null;
  return { version: later, baseline: earlier, diff };
}

async function findText(
  sql: Sql,
  hash: string,
  loadExcerpts: LoadExcerpts | "hidden",
): Promise<Omit<PromptDetail, "figures">> {
  const newest = (condition: string) =>
    sql<RunIds & { content: string }>(
      `SELECT trace_id, run_id, content FROM runs
       WHERE prompt_hash = {hash:String} AND ${condition}
       ORDER BY content = 'text' DESC, received_at DESC
       LIMIT ${CANDIDATES}`,
      { hash },
    );
  // The index does not narrow the search for a prompt that has been in use for months, but the last hours do.
  let { rows } = await newest("started_at >= now() - INTERVAL 3 HOUR");
  if (rows.length === 0) ({ rows } = await newest("true"));
  const [first] = rows;
  if (!first) throw new NotFoundError(`no stored run has the prompt version "${hash}"`);
  if (loadExcerpts === "hidden") return { prompt_hash: hash, run_id: first.run_id, content: "hidden", text: null };

  const prompts = (await loadExcerpts(rows)).map((excerpt) => excerpt?.systemPrompt ?? "");
  const at = prompts.findIndex((prompt) => promptHashOf(prompt) === hash);
  const text = prompts[at];
  const found = { prompt_hash: hash, run_id: (rows[at] ?? first).run_id };
  if (text && !text.startsWith(FINGERPRINT_PREFIX.shared)) return { ...found, content: "text", text };
  return { ...found, content: text || first.content !== "text" ? "not_captured" : "expired", text: null };
}
