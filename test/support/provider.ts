/**
 * A scripted model provider on loopback. It speaks OpenAI chat, Responses and embeddings, Anthropic, Gemini and Bedrock
 * Converse, plain and streamed, so one script serves every client.
 *
 *     const provider = await startProvider(({ results }) => (results === 0 ? { calls: [{ name: "lookup" }] } : { text: "Done." }));
 *     new OpenAI({ baseURL: `${provider.url}/v1`, apiKey: "none" });
 */
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { FORMATS } from "./provider/formats.ts";
import { type Asked, complete, type Format, type Scripted } from "./provider/script.ts";

export type { Asked, Scripted };

export interface Provider {
  url: string;
  /** Every request so far, in order. */
  requests: Asked[];
  stop(): Promise<void>;
}

export async function startProvider(script: (asked: Asked) => Scripted | Promise<Scripted>): Promise<Provider> {
  const requests: Asked[] = [];
  const server = createServer(async (request, response) => {
    const raw = Buffer.concat(await request.toArray()).toString();
    const format = FORMATS.find(({ path }) => path.test(request.url ?? "")) as Format;
    const attempt = requests.filter((earlier) => earlier.raw === raw && earlier.path === request.url).length + 1;
    const asked = { ...askedIn(request, raw, format), attempt };
    requests.push(asked);
    await answer(response, format, asked, await script(asked));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    async stop() {
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  };
}

function askedIn({ url: path = "", headers }: IncomingMessage, raw: string, format: Format): Omit<Asked, "attempt"> {
  const body = JSON.parse(raw || "{}");
  const turns = body.messages ?? body.contents ?? body.input ?? [];
  const first = typeof turns === "string" ? turns : turns.find((turn: { role?: string }) => turn.role === "user");
  const content = first?.content ?? first?.parts ?? first ?? "";
  return {
    api: format.api,
    path,
    headers,
    raw,
    body,
    model: body.model ?? decodeURIComponent(/\/models?\/([^/:]+)/.exec(path)?.[1] ?? ""),
    stream: body.stream === true || /stream/i.test(path),
    prompt: typeof content === "string" ? content : (content[0]?.text ?? ""),
    results:
      raw.match(
        /"role": ?"tool"|"function_call_output"|"tool_result"|"functionResponse"|"function_result"|"toolResult"/g,
      )?.length ?? 0,
  };
}

async function answer(response: ServerResponse, format: Format, asked: Asked, scripted: Scripted): Promise<void> {
  const { status = 200, headers, delayMs = 0, body, interruption } = scripted;
  const reply = complete(scripted, asked);
  if (delayMs > 0) await sleep(delayMs, undefined, { ref: false });

  if (!asked.stream || status !== 200 || body !== undefined) {
    if (interruption === "reset") return void response.destroy();
    const whole = body ?? format.whole(reply);
    response.writeHead(status, { "content-type": "application/json", ...headers });
    return void response.end(typeof whole === "string" ? whole : JSON.stringify(whole));
  }

  response.writeHead(200, { "content-type": format.streamType ?? "text/event-stream", ...headers });
  const events = format.events(reply);
  for (const event of interruption ? events.slice(0, format.opening) : events) {
    response.write(format.frame(event));
    await sleep(scripted.gapMs ?? 1);
  }
  if (interruption === "reset") response.destroy();
  else if (typeof interruption === "object") response.end(format.frame(interruption));
  else if (interruption !== "stall") response.end();
}
