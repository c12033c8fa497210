/**
 * Parses a stored observation. An agent's system prompt and tool definitions are about half of a run's text, and are the
 * same in each run. They are replaced with `null` before the parse, and put back from a cache after it.
 */
import { LRUCache } from "lru-cache";
import { closingQuote } from "../search/json-escapes.ts";
import { memoizeByPrompt } from "./memoize-prompt.ts";
import type { ToolDefinition } from "./message.ts";
import type { ModelFields, Observation } from "./observation.ts";

type Parsed = Observation & Pick<ModelFields, "input" | "offer">;

/** A shorter text has little to save, and in a longer one the prompt begins within this many characters. */
const HEAD_LENGTH = 2000;
const BEFORE_PROMPT = /"input":\[\{"role":"system","text":(?=")/;
const BEFORE_TOOLS = /"offer":\{"hash":"([\w.]+)","tools":/;

const parsePrompt = memoizeByPrompt(JSON.parse);
const toolsByHash = new LRUCache<string, { json: string; tools: ToolDefinition[] }>({
  maxSize: 2 ** 20,
  sizeCalculation: ({ json }) => json.length + 100,
});

const withNull = (json: string, from: number, to: number): string => `${json.slice(0, from)}null${json.slice(to)}`;

/** Gives the same value as `JSON.parse`. The tool definitions in it are shared, and must not be changed. */
export function parseObservation(json: string): Observation {
  const found = json.length > HEAD_LENGTH && BEFORE_PROMPT.exec(json.slice(0, HEAD_LENGTH));
  if (!found) return JSON.parse(json);
  const from = found.index + found[0].length;
  const to = closingQuote(json, from) + 1;
  const observation = parseWithKnownTools(withNull(json, from, to));
  const first = observation.input?.[0];
  // A check's difference can hold any JSON, so the match may have been in one.
  if (first?.text !== null) return JSON.parse(json);
  first.text = parsePrompt(json.slice(from, to));
  return observation;
}

function parseWithKnownTools(json: string): Parsed {
  const found = BEFORE_TOOLS.exec(json);
  if (!found) return JSON.parse(json);
  const from = found.index + found[0].length;
  const known = toolsByHash.get(found[1] ?? "");
  // The hash is only a checksum, so the text decides.
  if (known && json.slice(from, from + known.json.length) === known.json) {
    const observation: Parsed = JSON.parse(withNull(json, from, from + known.json.length));
    if (observation.offer?.tools !== null) return JSON.parse(json);
    observation.offer.tools = known.tools;
    return observation;
  }
  const observation: Parsed = JSON.parse(json);
  const { hash = "", tools } = observation.offer ?? {};
  if (tools) toolsByHash.set(hash, { json: JSON.stringify(tools), tools });
  return observation;
}
