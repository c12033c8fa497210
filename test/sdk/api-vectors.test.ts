/** The vectors in `test/fixtures/sdk-vectors/apis`, which the Python SDK must pass too. */
import "../../sdk/src/register.ts";
import { readdirSync, readFileSync } from "node:fs";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { flush } from "../../sdk/src/index.ts";
import { startScriptedServer } from "./support/scripted-server.ts";

const exported = vi.hoisted(() => []);
vi.mock("../../sdk/src/export/exporter.ts", () => ({
  exportSpan: (span) => exported.push(span),
  flushQueue: async () => true,
  sendAtExit() {},
}));

const FOLDER = new URL("../fixtures/sdk-vectors/apis/", import.meta.url);
const VARYING = /^server\.|time_to_first_chunk|^runlight\.(?:cost\.usd|attempt)$/;
const HOLDS_JSON = /messages$|system_instructions|tool\.definitions|hosted_tools/;

const server = await startScriptedServer();
afterAll(() => server.stop());

function comparable({ attributes, status }) {
  const kept = Object.entries(attributes).filter(([key]) => !VARYING.test(key));
  const values = kept.map(([key, value]) => [key, HOLDS_JSON.test(key) ? JSON.parse(value) : value]);
  return { ...Object.fromEntries(values), error: status.message };
}

test("a background call whose end is never seen ends after an hour, at the time when it was last seen", async () => {
  exported.length = 0;
  server.answerWith({ reply: { id: "forgotten", status: "queued" } });
  const body = JSON.stringify({ model: "gpt-5", input: "Hi", background: true });
  const response = await fetch(`${server.url}/v1/responses`, { method: "POST", body });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  onTestFinished(() => vi.useRealTimers());
  await response.json();
  vi.advanceTimersByTime(3_599_000);
  expect(exported).toEqual([]);
  vi.advanceTimersByTime(1000);
  expect(exported).toHaveLength(1);
  expect(exported[0].duration[0]).toBeLessThan(3000);
  expect(Object.keys(exported[0].attributes).filter((key) => /usage|cancelled|error|finish/.test(key))).toEqual([]);
});

describe.each(readdirSync(FOLDER).filter((name) => name.endsWith(".json")))("%s", (file) => {
  const cases = JSON.parse(readFileSync(new URL(file, FOLDER), "utf8"));
  test.for(cases.map((each) => [each.name, each]))("%s", async ([, { exchanges, spans }]) => {
    exported.length = 0;
    server.answerWith(...exchanges);
    for (const { method = "POST", path, body } of exchanges) {
      await (await fetch(server.url + path, { method, body: JSON.stringify(body) })).text();
    }
    await flush();
    expect(exported.filter(({ attributes }) => attributes["runlight.api"]).map(comparable)).toEqual(spans);
  });
});
