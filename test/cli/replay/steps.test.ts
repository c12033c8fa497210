import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { z } from "zod";
import { tool, verify } from "../../../sdk/src/index.ts";
import { createTextMatcher } from "../../../sdk/src/replay/text-matcher.ts";
import { Attributes } from "../../../src/otlp/attributes.ts";
import { startProvider } from "../../support/provider.ts";
import { replay, useRecorder } from "./in-process.ts";

const record = useRecorder();
const KEY = "sk-proj-0123456789abcdefghijKLMN";
const ORDER = "7b1e2c90-53aa-4c1d-9f00-0123456789ab";
let provider;
let recorded;
let executions = 0;

const post = async (path, body, signal) =>
  (await fetch(provider.url + path, { method: "POST", body: JSON.stringify(body), signal })).json();
const ask = (content, more, signal) =>
  post("/chat/completions", { model: "gpt-4o", messages: [{ role: "user", content }], ...more }, signal);
const embed = () => post("/embeddings", { model: "text-embedding-3-small", input: "x" });

const use = (name, args, work = () => "ok", options = {}) =>
  tool(name, options, (given) => {
    executions++;
    return work(given);
  })(args);

const AGENTS = {
  prompt: () => ask(`My key is ${KEY}. Be brief.`),
  async secrets() {
    const login = { password: 123456, api_key: "two words", headers: { "x-api-key": "a1;b2" } };
    await ask(`DB_PASSWORD="a long phrase"\nToken in ${JSON.stringify(login)}; then Password=a;b9;`);
    await ask(use("login", login, () => JSON.stringify({ access_token: "r4nd0m" })));
  },
  sequence: () => [use("check", { id: 1 }), use("pay", { id: 1 }, () => ({ paid: true }))],
  async parallel() {
    const order = [];
    await Promise.all([60, 1].map((ms) => use("wait", { ms }, () => sleep(ms, ms)).then((value) => order.push(value))));
    return order;
  },
  order: () => use("pay", { id: use("find", {}, () => ORDER) }),
  async failing() {
    const error = await use("load", {}, () =>
      Promise.reject(new RangeError("no page", { cause: new Error("gone") })),
    ).catch((thrown) => thrown);
    const messages = [{ role: "tool", tool_call_id: "1", content: JSON.stringify({ error: error.message }) }];
    await ask("", { messages });
    return [error instanceof RangeError, error.message];
  },
  refused: () => use("pay", {}, undefined, { approve: () => ({ approved: executions++ < 0, decider: "policy" }) }),
  invalid: () => [use("find", {}), use("pay", { id: 1 }, undefined, { parameters: z.string(), enforce: true })],
  nested: () => use("search", {}, async () => (await embed()).data.length),
  impatient: () => ask("slow", {}, AbortSignal.timeout(50)),
  checked() {
    const state = { paid: false };
    use("pay", {}, () => Object.assign(state, { paid: true }));
    return verify("paid", { before: { paid: false }, after: state, expected: { paid: true } }).passed;
  },
  embeds: embed,
  binary: () => use("download", {}, () => Buffer.alloc(10)),
};

beforeAll(async () => {
  provider = await startProvider(({ prompt }) => ({ delayMs: prompt === "slow" ? 5000 : 0 }));
  recorded = await record(AGENTS);
});
afterAll(() => provider.stop());

test.for([
  ["sequence", "synchronous tools stay synchronous"],
  ["parallel", "parallel tools finish in their recorded order"],
  ["failing", "a tool's error keeps its class, and its message apart from its cause"],
  ["refused", "an approval is refused again"],
  ["invalid", "the SDK rejects invalid arguments again"],
  ["nested", "what happened inside a tool is left out"],
  ["impatient", "a call that timed out does so again"],
  ["checked", "a check keeps its verdict, though the state does not change"],
])("%s: %s", async ([name]) => {
  const before = executions;
  const verdict = await replay(recorded[name], AGENTS[name]);
  expect(verdict).toMatchObject({ result: "same", outcome: recorded[name].outcome, notes: [] });
  expect(executions).toBe(before);
});

test("values that were masked by their name match, in messages and in a tool's arguments", async () => {
  const stored = recorded.secrets.records.flatMap(({ attributes }) => [...attributes.values()]).join();
  expect(stored).toContain('"password":"[masked:password]"');
  expect(stored).not.toMatch(/two words|a long phrase|r4nd0m/);
  expect(await replay(recorded.secrets, AGENTS.secrets)).toMatchObject({ result: "same" });
});

test("a masked key matches, and a change beside it does not", async () => {
  expect(await replay(recorded.prompt, AGENTS.prompt)).toMatchObject({ result: "same" });
  expect((await replay(recorded.prompt, () => ask(`My key is ${KEY}. Be kind.`))).divergence).toEqual({
    ...{ step: 1, kind: "changed", title: "model call gpt-4o", path: "messages[0].parts[0].content" },
    expected: '"My key is [masked:key]. Be brief."',
    actual: '"My key is [masked:key]. Be kind."',
  });
});

test.for([
  ["a step that is left out", () => use("check", { id: 1 }), { step: 2, kind: "missing", title: "tool pay" }],
  ["a step that comes early", () => use("pay", { id: 1 }), { step: 1, kind: "missing", title: "tool check" }],
  ["a new tool", () => use("erase", {}), { step: 1, kind: "unrecorded", title: "tool erase" }],
  ["a second payment", () => [AGENTS.sequence(), use("pay", { id: 1 })], { step: 3, kind: "unrecorded" }],
  ["another ending", () => [AGENTS.sequence(), null.x], { step: 3, path: "ending", actual: '"TypeError"' }],
])("%s is a divergence", async ([, agent, divergence]) => {
  const before = executions;
  expect(await replay(recorded.sequence, agent)).toMatchObject({ result: "diverged", divergence });
  expect(executions).toBe(before);
});

test("an id that a tool gave may not be swapped for a new one", async () => {
  const verdict = await replay(recorded.order, () => [use("find", {}), use("pay", { id: crypto.randomUUID() })]);
  expect(verdict.divergence).toMatchObject({ step: 2, path: "arguments.id", expected: `"${ORDER}"` });
});

test("a mask for a key does not hide words that were added", () => {
  expect(createTextMatcher([])("Use [masked:key]", `Use ${KEY} and pay twice`)).toBe(false);
});

test("a check that was not recorded is noted, and is no divergence", async () => {
  const verdict = await replay(recorded.sequence, () => [AGENTS.sequence(), verify("new", false)]);
  expect(verdict).toMatchObject({ result: "same", notes: [expect.stringContaining('"new" failed')] });
});

test("a live model is not offered a tool that is not wrapped", async () => {
  const requests = provider.requests.length;
  const agent = () => ask("Pay.", { tools: [{ type: "function", function: { name: "pay" } }] });
  const verdict = await replay(recorded.prompt, agent, { liveModel: true });
  expect(verdict).toMatchObject({ result: "refused", reason: expect.stringContaining('"pay", which is not wrapped') });
  expect(provider.requests).toHaveLength(requests);
});

const altered = (change) => () => ({
  records: recorded.prompt.records.map((span) => ({ ...span, ...change(Object.fromEntries(span.attributes)) })),
});
const withOutput = (text) =>
  altered((old) => ({ attributes: Attributes.of({ ...old, "gen_ai.output.messages": text }) }));

test.for([
  ["embeddings", () => recorded.embeds, "vectors of an embeddings call"],
  ["a binary result", () => recorded.binary, "binary or circular data was left out"],
  ["content off", altered(() => ({ resource: Attributes.of({ "runlight.content": "fingerprints" }) })), "content off"],
  [
    "a Python agent",
    altered(() => ({ resource: Attributes.of({ "telemetry.sdk.language": "python" }) })),
    "Python SDK",
  ],
  ["another instrumentation", altered(() => ({ scope: { name: "openlit", version: "" } })), "recorded by openlit"],
  ["no reply", withOutput(undefined), "its reply was not recorded"],
  [
    "a cut reply",
    withOutput('[{"role":"assistant","parts":[{"type":"text","content":"He… [cut]"}]}]'),
    "was truncated",
  ],
  ["a reply of another shape", withOutput('[{"role":7}]'), "not in the format that the SDK writes"],
  ["two runs", () => ({ records: [...recorded.prompt.records, ...recorded.order.records] }), "2 traces"],
])("a recording with %s is refused with the reason", async ([, recording, reason]) => {
  await expect(replay(recording(), () => expect.unreachable())).rejects.toThrow(reason);
});
