/** Strands Agents: the conventions, with every message in a span event and in Bedrock's shape. */
import { GEN_AI } from "../contract/attributes.ts";
import { errorFromResult } from "../runs/transcript-steps.ts";
import { at } from "./content/bodies.ts";
import { nonEmptyString, parseIfJson } from "./content/json.ts";
import { DETAILS_EVENT } from "./content/message-events.ts";
import { resultText } from "./content/parts.ts";
import { spanDialect } from "./dialect.ts";

/** The reasons for which the agent's loop stops at one of its `limits`. */
const LIMITS = new Map<string | undefined, "steps" | "tokens">([
  ["limit_turns", "steps"],
  ["limit_structured_output_attempts", "steps"],
  ["limit_total_tokens", "tokens"],
  ["limit_output_tokens", "tokens"],
]);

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
      // With the latest conventions turned on, the reason is in the output message.
      const reply = parseIfJson(eventAttribute(DETAILS_EVENT, GEN_AI.outputMessages));
      const reason = eventAttribute("gen_ai.choice", "finish_reason") ?? nonEmptyString(at(reply, "0.finish_reason"));
      if (reason === "interrupt" || reason === "checkpoint") observation.stopped = "waiting";
      if (reason === "cancelled") observation.stopped = "cancelled";
      observation.facts.limitReached ??= LIMITS.get(reason);
    } else if (observation.kind === "tool") {
      observation.arguments ??= eventAttribute("gen_ai.tool.message", "content");
      observation.result ??= blocks(eventAttribute("gen_ai.choice", "message"));
      if (attributes.text("gen_ai.tool.status") !== "error") return;
      observation.error ??= errorFromResult(observation.result ?? "");
    }
  },
});
