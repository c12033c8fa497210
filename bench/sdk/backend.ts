/** What the application talks to: a scripted OpenAI, and an OTLP endpoint that notes whose content reached it. */
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

/** Every call has a numbered mark in its first message, its last message and its answer. */
const MARKS = ["first", "last", "answer"];
const USAGE = { prompt_tokens: 900, completion_tokens: 100, total_tokens: 1000 };

export async function startBackend(answer: string, wasRead: () => Promise<unknown>) {
  const seen = new Set<string>();
  let serial = 0;
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString("latin1");
    if (request.url?.endsWith("/chat/completions")) {
      serial++;
      const head = { id: `chatcmpl-${serial}`, created: 1_760_000_000, model: "gpt-4o-2024-08-06" };
      const content = `${answer} answer-${serial}.`;
      return body.includes('"stream":true') ? stream(response, head, content, wasRead) : reply(response, head, content);
    }
    for (const [mark] of body.matchAll(/(?:first|last|answer)-\d+\./g)) seen.add(mark);
    response.writeHead(200, { "content-type": "application/x-protobuf" }).end();
  });
  // An application waits while the others take their turns, and should find its connections still open.
  server.keepAliveTimeout = 120_000;
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** How many calls have been exported with all their marks since this was last asked. */
    takeCaptured(): number {
      const counts = MARKS.map((name) => [...seen].filter((mark) => mark.startsWith(name)).length);
      seen.clear();
      return Math.min(...counts);
    },
    stop() {
      server.close().closeAllConnections();
    },
  };
}

function reply(response: ServerResponse, head: object, content: string): void {
  const choices = [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }];
  response.writeHead(200, { "content-type": "application/json" });
  response.end(JSON.stringify({ ...head, object: "chat.completion", choices, usage: USAGE }));
}

/**
 * Each event waits until the last has been read, so that it arrives alone, as a model's do. Of events that arrive
 * together the client copies all the rest for each one, and the garbage of that varies by more than tracing costs.
 */
async function stream(response: ServerResponse, head: object, content: string, wasRead: () => Promise<unknown>) {
  const delta = (part: object, finish_reason: string | null = null) => ({
    choices: [{ index: 0, delta: part, finish_reason }],
  });
  const events = [
    delta({ role: "assistant", content: "" }),
    // The mark is cut up with the rest, so only an instrumentation that joins the stream can export it.
    ...(content.match(/.{1,4}/gs) ?? []).map((token) => delta({ content: token })),
    delta({}, "stop"),
    { choices: [], usage: USAGE },
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of events) {
    response.write(`data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...event })}\n\n`);
    await wasRead();
  }
  response.end("data: [DONE]\n\n");
}
