// The application under test: node app.cjs INSTRUMENTATION PEERS_FOLDER. Plain JavaScript, so that no loader is timed.
const { writeSync } = require("node:fs");
const { createRequire } = require("node:module");
const { join } = require("node:path");
const { createInterface } = require("node:readline");

const REPLY_FD = 3;
const [name, folder] = process.argv.slice(2);
const peer = (id) => createRequire(join(folder, "package.json"))(id);

/** The set-up that all three document: the Node SDK, which batches and exports as its variables say. */
function withNodeSdk(id, options) {
  const { NodeSDK, api } = peer("@opentelemetry/sdk-node");
  new NodeSDK({ instrumentations: [new (peer(id).OpenAIInstrumentation)(options)] }).start();
  const providers = [
    api.trace.getTracerProvider().getDelegate(),
    peer("@opentelemetry/api-logs").logs.getLoggerProvider(),
  ];
  return () => Promise.all(providers.map((provider) => provider.forceFlush?.()));
}

/** Each starts its instrumentation and returns the way to flush it. */
const INSTRUMENTATIONS = {
  bare: () => () => {},
  runlight() {
    require("runlight/register");
    return require("runlight/sdk").flush;
  },
  otel: () => withNodeSdk("@opentelemetry/instrumentation-openai", { captureMessageContent: true }),
  openinference: () => withNodeSdk("@arizeai/openinference-instrumentation-openai"),
  openllmetry: () => withNodeSdk("@traceloop/instrumentation-openai", { traceContent: true, enrichTokens: false }),
};

const flush = INSTRUMENTATIONS[name]();
const { OpenAI } = peer("openai");
const client = new OpenAI({ maxRetries: 0 });
let serial = 0;

async function call(request) {
  serial++;
  const messages = request.messages.map((message) => ({ ...message }));
  messages[0].content += ` first-${serial}.`;
  messages.at(-1).content += ` last-${serial}.`;
  const reply = await client.chat.completions.create({ ...request, messages });
  let text = reply.choices?.[0].message.content ?? "";
  if (request.stream) {
    for await (const chunk of reply) {
      text += chunk.choices[0]?.delta.content ?? "";
      // Asks the backend for the next event.
      writeSync(1, ".");
    }
  }
  if (!text.includes("answer-")) throw new Error("the application did not get its answer");
}

let request;

const ORDERS = {
  prepare(given) {
    request = given;
  },
  async call(calls) {
    for (let i = 0; i < calls; i++) await call(request);
  },
  flush: () => flush(),
};

// The count is of all threads since the start, so that exports and garbage collection between orders are paid for.
createInterface({ input: process.stdin })
  .on("close", () => process.exit())
  .on("line", async (line) => {
    const [order, given] = JSON.parse(line);
    await ORDERS[order](given);
    const { user, system } = process.cpuUsage();
    writeSync(REPLY_FD, `${user + system}\n`);
  });
