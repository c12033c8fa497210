/** Strands Agents: the conventions, with every message in a span event and in Bedrock's shape. */
import { parseIfJson } from "./content/json.ts";
import { resultText } from "./content/parts.ts";
import { spanDialect } from "./dialect.ts";

export const strands = spanDialect({
  name: "strands",
  matches: ({ scope }) => scope.name.startsWith("strands"),
  names: {
    firstTokenMs: ["gen_ai.server.time_to_first_token"],
    toolDefinitions: ["gen_ai.tool.definitions", "gen_ai.agent.tools"],
  },
  refine(observation, { attributes, events }) {
    const eventAttribute = (name: string, key: string) =>
      events.findLast((event) => event.name === name)?.attributes.text(key);
    const blocks = (text: string | undefined) => (text === undefined ? undefined : resultText(parseIfJson(text)));

    if (observation.kind === "agent") {
      observation.input ??= blocks(eventAttribute("gen_ai.user.message", "content"));
      observation.output ??= eventAttribute("gen_ai.choice", "message")?.trimEnd();
      if (eventAttribute("gen_ai.choice", "finish_reason") === "interrupt") observation.stopped = "waiting";
    } else if (observation.kind === "tool") {
      observation.arguments ??= eventAttribute("gen_ai.tool.message", "content");
      observation.result ??= blocks(eventAttribute("gen_ai.choice", "message"));
      if (attributes.text("gen_ai.tool.status") !== "error") return;
      observation.error ??= { type: "", message: observation.result ?? "", status: null };
    }
  },
});
