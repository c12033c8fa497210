/** Runs the SDK in the test's own process. Vitest gives each file a process of its own. */
import "../../../sdk/src/register.ts";
import OpenAI from "openai";
import { beforeAll, expect } from "vitest";
import { flush } from "../../../sdk/src/index.ts";
import { cleanEnv } from "../../support/collector.ts";
import { useRig } from "./rig.ts";

export const API_KEY = "a-key-in-no-known-format";

const TOOLS = [
  {
    type: "function",
    function: {
      name: "lookup",
      description: "Finds things",
      parameters: { type: "object", properties: { query: { type: "string" } } },
    },
  },
];

export const user = (content) => [{ role: "user", content }];

export function useSdk(variables = {}) {
  const rig = useRig();

  beforeAll(() => {
    const kept = cleanEnv();
    for (const name of Object.keys(process.env)) if (!(name in kept)) delete process.env[name];
    Object.assign(process.env, { RUNLIGHT_URL: rig.relay.url, ...variables });
    rig.options = { baseURL: `${rig.provider.url}/v1`, apiKey: API_KEY };
    rig.openai = new OpenAI(rig.options);
  });

  /** Does `work`, and returns its value or error with the rows of the traces that are new. */
  rig.record = (work, options) =>
    rig.capture(async () => {
      const [{ value, reason }] = await Promise.allSettled([(async () => work())()]);
      const isDelivered = await flush({ timeoutMs: 30_000 });
      if (reason?.name === "AssertionError") throw reason;
      expect(isDelivered).toBe(true);
      return { value, error: reason };
    }, options);

  rig.ask = (prompt, more, options) =>
    rig.openai.chat.completions.create({ model: "gpt-4o", messages: user(prompt), ...more }, options);

  /** A bare tool loop. */
  rig.agent = async (prompt, useTool = () => "nothing") => {
    for (const messages = user(prompt); ; ) {
      const { message } = (await rig.ask("", { messages, tools: TOOLS })).choices[0];
      if (!message.tool_calls) return message.content;
      messages.push(message);
      for (const { id, function: call } of message.tool_calls) {
        messages.push({
          role: "tool",
          tool_call_id: id,
          content: JSON.stringify(await useTool(JSON.parse(call.arguments))),
        });
      }
    }
  };
  return rig;
}
