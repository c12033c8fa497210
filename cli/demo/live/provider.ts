/** A mock model provider on loopback. It implements OpenAI's chat API and answers from scripts. */
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { cachedTokens, headroomOf, MODELS, type ModelName, TOKENS_PER_MINUTE, tokensIn } from "../providers.ts";
import type { Random } from "../random.ts";
import type { Script, Turn } from "../script.ts";
import { eventsAt } from "../timeline.ts";

export interface ChatMessage {
  role: "system" | "user" | "assistant" | "tool";
  content: string | null;
  tool_calls?: { id: string; type: "function"; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

interface ChatRequest {
  model: ModelName;
  messages: ChatMessage[];
  tools: object[];
  /** The run's id. */
  user: string;
}

/** Returns the URL to post to. `scripts` are by run id. */
export async function startProvider(scripts: Map<string, Script>, random: Random): Promise<string> {
  const server = createServer(async (request, response) => {
    const chat = (await json(request).catch(() => null)) as ChatRequest | null;
    const script = scripts.get(chat?.user ?? "");
    const turn = script?.turns[chat?.messages.filter(({ role }) => role === "assistant").length ?? 0];
    if (!chat || !turn) return void response.writeHead(404).end();

    const completion = completionOf(chat, turn, random);
    const { firstTokenMs, msPerToken } = MODELS[chat.model];
    await sleep(random.logNormal(firstTokenMs) + completion.usage.completion_tokens * msPerToken);
    response.writeHead(200, {
      "content-type": "application/json",
      "x-ratelimit-limit-tokens": TOKENS_PER_MINUTE,
      "x-ratelimit-remaining-tokens": Math.round(
        TOKENS_PER_MINUTE * (headroomOf(chat.model, eventsAt(0), random) ?? 1),
      ),
    });
    response.end(JSON.stringify(completion));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1/chat/completions`;
}

function completionOf({ model, messages, tools }: ChatRequest, { text, calls }: Turn, random: Random) {
  const message: ChatMessage = { role: "assistant", content: text ?? null };
  if (calls.length > 0) {
    message.tool_calls = calls.map(({ name, args }) => ({
      id: `call_${random.hex(10)}`,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    }));
  }
  const input = tokensIn(JSON.stringify([messages, tools]));
  return {
    id: `chatcmpl-${random.hex(16)}`,
    object: "chat.completion",
    model,
    choices: [{ index: 0, message, finish_reason: calls.length > 0 ? "tool_calls" : "stop" }],
    usage: {
      prompt_tokens: input,
      prompt_tokens_details: { cached_tokens: cachedTokens(input, messages.length) },
      completion_tokens: tokensIn(JSON.stringify(message)),
    },
  };
}
