import type { ModelRequest } from "../apis/api.ts";
import type { Message, Part } from "../apis/messages.ts";

/** Reduces a model request to the parts that must match the recording. Streaming is left out, so it may differ. */
export function normaliseRequest(api: string, request: ModelRequest, modelIds: ReadonlySet<string>): object {
  const { model, system = [], messages, tools = [], temperature, topP, maxTokens, wantsJson } = request;
  // Some clients generate new ids for tool calls, so only ids that came from the model are compared.
  const withStableId = (part: Part): Part => ("id" in part && !modelIds.has(part.id) ? { ...part, id: "" } : part);
  const normalised = {
    ...{ api, model, system },
    messages: withResultsSorted(messages.map((message) => ({ ...message, parts: message.parts.map(withStableId) }))),
    tools: Object.fromEntries(tools.map((tool) => [tool.name, tool])),
    temperature: temperature ?? undefined,
    top_p: topP ?? undefined,
    max_tokens: maxTokens ?? undefined,
    json: wantsJson || undefined,
  };
  return JSON.parse(JSON.stringify(normalised));
}

const keyOf = (part: Part | undefined): string | undefined =>
  part?.type === "tool_call_response" ? `${part.id} ${part.name}` : undefined;

/** Tools that run in parallel may finish in any order. */
function withResultsSorted(messages: Message[]): Message[] {
  const inner = messages.map((message) => ({ ...message, parts: sortAdjacent(message.parts, keyOf) }));
  return sortAdjacent(inner, ({ parts }) => keyOf(parts[0]));
}

/** Sorts each group of adjacent items that have a key. Items without a key stay in place. */
function sortAdjacent<Item>(items: Item[], key: (item: Item) => string | undefined): Item[] {
  let group = 0;
  return items
    .map((item) => {
      const name = key(item);
      if (name === undefined) group++;
      return { item, group, name: name ?? "" };
    })
    .sort((a, b) => a.group - b.group || Number(a.name > b.name) - Number(a.name < b.name))
    .map(({ item }) => item);
}
