/** Mozilla's any-agent uses the operation `call_llm`, and puts every kind of output in `gen_ai.output`. */
import { asArray, asObject, nonEmptyString, toText } from "./content/json.ts";
import { spanDialect } from "./dialect.ts";
import { firstNonNegative } from "./fields/names.ts";

const OUTPUT = "gen_ai.output";

export const anyAgent = spanDialect({
  name: "any-agent",
  matches: ({ attributes }) => attributes.has(OUTPUT),
  names: { result: [OUTPUT], agentOutput: [OUTPUT] },
  refine(observation, { attributes }) {
    if (observation.kind !== "model") return;
    const toolCalls = asArray(attributes.json(OUTPUT)).flatMap((item) => {
      const { "tool.name": name, "tool.args": given } = asObject(item);
      return nonEmptyString(name) ? { id: "", name: String(name), arguments: toText(given ?? {}) } : [];
    });
    const text = toolCalls.length > 0 ? "" : (attributes.text(OUTPUT) ?? "");
    const cost = (side: string) => firstNonNegative(attributes, [`gen_ai.usage.${side}_cost`]) ?? 0;
    observation.output ??= { role: "assistant", text, toolCalls };
    observation.estimatedUsd ??= cost("input") + cost("output") || undefined;
    // Its `gen_ai.output.type` describes the attribute, not the request.
    observation.wantsJson = undefined;
  },
});
