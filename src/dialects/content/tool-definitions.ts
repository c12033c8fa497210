import { crc32 } from "node:zlib";
import { LRUCache } from "lru-cache";
import { asString, type Text } from "../../otlp/attributes.ts";
import type { ToolDefinition } from "../../runs/message.ts";
import type { Offer } from "../../runs/observation.ts";
import { type Fields, fieldsOf, isFields, isShallow, listOf, unwrap, wordOf } from "./json.ts";

/** Tells the offers of one trace apart, which a checksum and a length do well enough. */
function hashOf(parts: Text[]): string {
  const sum = parts.reduce((running, part) => crc32(part, running), 0);
  const bytes = parts.reduce((total, part) => total + Buffer.byteLength(part), 0);
  return `${sum.toString(36)}.${bytes.toString(36)}`;
}

/** For an offer that is spread over many attributes. */
export const offerOfParts = (parts: Text[], tools: unknown[] | undefined): Offer => ({
  hash: hashOf(parts),
  tools: tools && toolsOf(tools),
});

/** Every run of an agent begins with the same offer. */
const recentOffers = new LRUCache<string, { text: string; tools: ToolDefinition[] }>({
  maxSize: 2 ** 21,
  sizeCalculation: ({ text }) => text.length + 100,
});

/** Without `withTools` the bytes are only hashed. */
export function offerOf(json: Text, withTools: boolean): Offer | undefined {
  const hash = hashOf([json]);
  if (!withTools) return { hash };
  const text = asString(json);
  const known = recentOffers.get(hash);
  if (known?.text === text) return { hash, tools: known.tools };
  const value = unwrap(text);
  // A list that was cut short is not an empty offer.
  if (typeof value === "string") return undefined;
  const tools = toolsOf(value);
  recentOffers.set(hash, { text, tools });
  return { hash, tools };
}

/** Takes definitions in the shape of any provider, JSON strings of them, and bare names. */
function toolsOf(value: unknown): ToolDefinition[] {
  const holder = fieldsOf(value);
  // Pydantic AI lists the tools by which a model gives its final output apart from the others.
  const held = holder.function_tools ? [holder.function_tools, holder.output_tools].flatMap(listOf) : holder.tools;
  const listed = Array.isArray(value) ? value : listOf(held ?? [value]);
  return listed
    .map(unwrap)
    .flatMap((item) => listOf(fieldsOf(item).functionDeclarations ?? fieldsOf(item).function_declarations ?? [item]))
    .flatMap((item) => definitionOf(item) ?? []);
}

function definitionOf(item: unknown): ToolDefinition | undefined {
  if (typeof item === "string") return { name: item };
  if (!isFields(item)) return undefined;
  const tool: Fields = { ...item, ...fieldsOf(item.function ?? item.toolSpec ?? item.custom) };
  // A provider's built-in tool, such as web search, has only a type.
  const name = wordOf(tool.name ?? tool.type);
  if (name === undefined) return undefined;

  const description = wordOf(tool.description);
  const schema = unwrap(
    tool.parameters ??
      tool.input_schema ??
      tool.inputSchema ??
      tool.parameters_json_schema ??
      tool.parametersJsonSchema,
  );
  const parameters = fieldsOf(schema).json ?? fieldsOf(schema).jsonSchema ?? schema;
  const returns = unwrap(tool.returns ?? tool.outputSchema ?? tool.output_schema);
  return {
    name,
    ...(description && { description }),
    ...(isFields(parameters) && isShallow(parameters) && { parameters }),
    ...(isFields(returns) && isShallow(returns) && { returns }),
  };
}
