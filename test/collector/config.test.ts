// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the config file has its own variables
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { loadConfig } from "../../collector/config.ts";
import { scratch } from "../support/collector.ts";

const file = join(scratch(), "config.yaml");
function load(text) {
  writeFileSync(file, text);
  return loadConfig(file, { notifies: true });
}

afterEach(() => vi.unstubAllEnvs());

it("reads numbers and booleans that are in quotes or come from variables, and leaves text as text", async () => {
  vi.stubEnv("TEST_PRICE", "10");
  const config = (input, output, flag) => `
prices: [{ model: "007", input: ${input}, output: ${output} }]
alerting: { receivers: { hook: { type: webhook, url: "http://127.0.0.1:1/", heartbeat: ${flag} } } }
redaction: { secrets: ${flag} }`;
  const typed = await load(config('"2.5"', '"${TEST_PRICE}"', '"True"'));
  expect(typed.prices).toMatchObject([{ model: "007", input: 2.5, output: 10 }]);
  expect(typed).toEqual(await load(config(2.5, 10, true)));
});

it.each([
  [
    'prices: [{ model: a, input: "2,5", output: 1 }]',
    'prices[0].input: must be a plain number such as 1500 or 0.25, not "2,5"',
  ],
  ['prices: [{ model: a, input: "", output: 1 }]', "prices[0].input: must be a number"],
  ['prices: [{ model: a, input: "-1", output: 1 }]', "prices[0].input: must be at least 0"],
  ["prices: [{ model: 4, input: 1, output: 1 }]", "prices[0].model: must be text: put it in quotes"],
  ["prices: { model: a }", "prices: must be a list"],
  ["polcy: {}", 'no setting is named "polcy": check the spelling'],
  ["redaction: { secrets: }", "redaction.secrets: has no value"],
  ["alerting: { receivers: { a: { type: mail } } }", "alerting.receivers.a.type: must be one of "],
])("says in plain words what is wrong with %s", (text, message) => expect(load(text)).rejects.toThrow(message));
