import { crc32 } from "node:zlib";
import { LRUCache } from "lru-cache";
import { asString, type Text } from "../../otlp/attributes.ts";
import type { ToolDefinition } from "../../runs/message.ts";
import type { ToolSet } from "../../runs/observation.ts";
import { asArray, asObject, isObject, isShallow, type JsonObject, nonEmptyString, parseIfJson } from "./json.ts";
import { geminiToolsOf, membersOf } from "./provider-tools.ts";

/** A checksum and a length are enough here, because the hash only has to tell apart the tool sets of one trace. */
function hashOf(parts: Text[]): string {
  const sum = parts.reduce((running, part) => crc32(part, running), 0);
  const bytes = parts.reduce((total, part) => total + Buffer.byteLength(part), 0);
  return `${sum.toString(36)}.${bytes.toString(36)}`;
}

/** Builds a tool set from definitions that are spread over many attributes. */
export const toolSetOfParts = (parts: Text[], tools: unknown[] | undefined): ToolSet => ({
  hash: hashOf(parts),
  tools: tools && toolsOf(tools),
});

/** Parsed definitions are cached, because every run of an agent begins with the same ones. */
const toolSetCache = new LRUCache<string, { text: string; tools: ToolDefinition[] }>({
  maxSize: 2 ** 21,
  sizeCalculation: ({ text }) => text.length + 100,
});

/** If `withTools` is false, the JSON is only hashed and not parsed. */
export function toolSetOf(json: Text, withTools: boolean): ToolSet | undefined {
  const hash = hashOf([json]);
  if (!withTools) return { hash };
  const text = asString(json);
  const known = toolSetCache.get(hash);
  if (known?.text === text) return { hash, tools: known.tools };
  const value = parseIfJson(text);
  // A truncated list means that the tools are unknown, not that there are none.
  if (typeof value === "string") return undefined;
  const tools = toolsOf(value);
  toolSetCache.set(hash, { text, tools });
  return { hash, tools };
}

/** Accepts definitions in the shape of any provider, JSON strings of them, and plain names. */
function toolsOf(value: unknown): ToolDefinition[] {
  const holder = asObject(value);
  // Pydantic AI has a separate list for the tools through which a model gives its final output.
  const held = holder.function_tools ? [holder.function_tools, holder.output_tools].flatMap(asArray) : holder.tools;
  const listed = Array.isArray(value) ? value : asArray(held ?? [value]);
  return listed.map(parseIfJson).flatMap(definitionsIn);
}

function definitionsIn(entry: unknown): ToolDefinition[] {
  if (!isObject(entry)) return definitionsOf([entry]);
  if (entry.type === "namespace" && Array.isArray(entry.tools)) {
    return definitionsOf(entry.tools).map((tool) => ({ ...tool, namespace: nonEmptyString(entry.name) }));
  }
  const declared = asArray(entry.functionDeclarations ?? entry.function_declarations ?? [entry]);
  return [...declared, ...geminiToolsOf(entry)].flatMap((item) => membersOf(asObject(item)) ?? definitionsOf([item]));
}

const definitionsOf = (items: unknown[]): ToolDefinition[] => items.flatMap((item) => definitionOf(item) ?? []);

function definitionOf(item: unknown): ToolDefinition | undefined {
  if (typeof item === "string") return { name: item };
  if (!isObject(item)) return undefined;
  const tool: JsonObject = { ...item, ...asObject(item.function ?? item.toolSpec ?? item.custom) };
  // A provider's built-in tool, such as web search, has only a type.
  const name = nonEmptyString(tool.name ?? tool.type);
  if (name === undefined) return undefined;

  const description = nonEmptyString(tool.description);
  const schema = parseIfJson(
    tool.parameters ??
      tool.input_schema ??
      tool.inputSchema ??
      tool.parameters_json_schema ??
      tool.parametersJsonSchema,
  );
  const parameters = asObject(schema).json ?? asObject(schema).jsonSchema ?? schema;
  const returns = parseIfJson(tool.returns ?? tool.outputSchema ?? tool.output_schema);
  return {
    name,
    ...(typeof tool.namespace === "string" && { namespace: tool.namespace }),
    ...(description && { description }),
    ...(isObject(parameters) && isShallow(parameters) && { parameters }),
    ...(isObject(returns) && isShallow(returns) && { returns }),
  };
}
