import { ValidationException } from "@aws-sdk/client-bedrock-runtime";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CLIENTS } from "../../sdk/support/clients.ts";
import {
  BACKGROUND_APPS,
  CANCELLING_APP,
  COMPACTING_APP,
  runAgainstServer,
  TOOL_APPS,
} from "../../sdk/support/responses-apps.ts";
import { startProvider } from "../../support/provider.ts";
import { replay, useRecorder } from "./in-process.ts";

const record = useRecorder();

const STREAM_ERRORS = {
  chat: { error: { message: "The server had an error", type: "server_error" } },
  responses: {
    type: "error",
    sequence_number: 3,
    error: { type: "server_error", code: "server_error", message: "Lost" },
  },
  anthropic: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },
  interactions: { event_type: "error", error: { code: "unavailable", message: "Overloaded" } },
  converse: { modelStreamErrorException: { message: "Lost" } },
};

/** Its client knows an error only at the start of a chunk, and a busy machine joins chunks. */
const GEMINI_ERROR = {
  headers: { "content-type": "text/event-stream" },
  body: { error: { code: 503, status: "UNAVAILABLE", message: "Overloaded" } },
};

const refusal = (status, type, awsType) => ({
  status,
  headers: { "retry-after-ms": "1", "x-amzn-errortype": awsType },
  body: { type: "error", message: "No.", error: { type, status: type, message: "No." } },
});

const SCENARIOS = {
  "uses a tool": ({ results }) =>
    results === 0 ? { calls: [{ name: "lookup", args: { query: "x" } }] } : { text: "Done." },
  "is refused": () => refusal(400, "invalid_request_error", "ValidationException"),
  "is limited once": ({ attempt }) => (attempt === 1 ? refusal(429, "rate_limit_error", "ThrottlingException") : {}),
  "gets an error in its stream": ({ api }) => (api === "gemini" ? GEMINI_ERROR : { interruption: STREAM_ERRORS[api] }),
  "loses its stream": () => ({ interruption: "reset", gapMs: 50 }),
};
const STREAMED = ["uses a tool", "gets an error in its stream", "loses its stream"];
const PLAIN = ["uses a tool", "is refused", "is limited once"];

const PROVIDER_APIS = ["OpenAI chat", "OpenAI Responses", "Anthropic", "Gemini", "Gemini Interactions", "Bedrock"];
const FRAMEWORKS = [
  "Vercel AI SDK on Responses",
  "Vercel AI SDK on Anthropic",
  "Vercel AI SDK with its own spans",
  "LangChain",
];

let provider;
let recorded;
const agents = {};
for (const client of [...PROVIDER_APIS, ...FRAMEWORKS]) {
  for (const stream of [false, true]) {
    for (const scenario of PROVIDER_APIS.includes(client) ? (stream ? STREAMED : PLAIN) : ["uses a tool"]) {
      const name = `${client}, ${stream ? "streamed" : "plain"}, ${scenario}`;
      agents[name] = () => CLIENTS[client].agent(provider.url, name, stream);
    }
  }
}

const REPLAYABLE_APPS = { ...TOOL_APPS, ...BACKGROUND_APPS };
const APPS = { ...REPLAYABLE_APPS, cancelling: CANCELLING_APP, compacting: COMPACTING_APP };

beforeAll(async () => {
  provider = await startProvider((asked) => SCENARIOS[asked.prompt.split(", ").at(-1) || "uses a tool"](asked));
  const apps = Object.entries(APPS).map(([name, app]) => [name, () => runAgainstServer(app)]);
  recorded = await record({ ...agents, ...Object.fromEntries(apps) });
});
afterAll(() => provider.stop());

test.for(Object.keys(agents))("%s: the replay ends as the run did, with no request", async (name) => {
  const requests = provider.requests.length;
  const verdict = await replay(recorded[name], agents[name], { allowLiveTools: true });
  expect(verdict.divergence).toBeUndefined();
  expect(verdict).toMatchObject({ result: "same", outcome: recorded[name].outcome });
  if (name.endsWith("uses a tool")) expect(verdict.outcome).toEqual({ value: "Done." });
  expect(provider.requests).toHaveLength(requests);
});

test.for(PROVIDER_APIS)("%s: a plain reply can be replayed as a stream", async (client) => {
  const name = `${client}, plain, uses a tool`;
  const streaming = () => CLIENTS[client].agent(provider.url, name, true);
  const verdict = await replay(recorded[name], streaming, { allowLiveTools: true });
  expect(verdict).toMatchObject({ result: "same", outcome: { value: "Done." } });
});

test.for([...PROVIDER_APIS, ...FRAMEWORKS])(
  "%s: tools that were not wrapped are refused before the start",
  async (client) => {
    const replaying = replay(recorded[`${client}, plain, uses a tool`], () => expect.unreachable());
    await expect(replaying).rejects.toThrow("not wrapped and would really run: lookup.");
  },
);

test.for(Object.keys(REPLAYABLE_APPS))(
  "%s: the application gets the same, from a server with no answers",
  async (name) => {
    const verdict = await replay(recorded[name], () => runAgainstServer(APPS[name], []), { allowLiveTools: true });
    expect(verdict.divergence).toBeUndefined();
    expect(verdict.outcome).toEqual({ value: recorded[name].outcome.value ?? expect.unreachable() });
    expect(verdict.result).toBe("same");
  },
);

test.for([
  ["cancelling", "it was cancelled while it ran in the background"],
  ["compacting", 'cannot replay responses of the API "openai.responses.compact"'],
])("a %s application is refused before the start", async ([name, reason]) => {
  await expect(replay(recorded[name], () => expect.unreachable(), { allowLiveTools: true })).rejects.toThrow(reason);
});

test("Bedrock's client knows a replayed exception as its own", async () => {
  const name = "Bedrock, plain, is refused";
  const { outcome } = await replay(recorded[name], () => agents[name]().catch((error) => error));
  expect(outcome.value instanceof ValidationException).toBe(true);
});
