import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { run, tool, verify } from "../../sdk/src/index.ts";
import { errorCode, errorText } from "../../sdk/src/privacy/error-text.ts";
import { fingerprint } from "../../sdk/src/privacy/fingerprint.ts";
import { stackText } from "../../sdk/src/privacy/stack.ts";
import { classifyError } from "../../src/contract/classify-error.ts";
import { CLIENTS } from "./support/clients.ts";
import { sayEverywhere } from "./support/everywhere.ts";
import { useSdk } from "./support/recording.ts";

const sdk = useSdk({ RUNLIGHT_CONTENT: "off" });

test("nothing that was said goes over the wire, in our spans or in those of other libraries", async () => {
  const { spans, calls } = await sdk.record(() => sayEverywhere(sdk, "hush"));
  expect(sdk.wire).not.toMatch(/hush|Hello/);
  expect(spans.map((span) => span.name)).toEqual(expect.arrayContaining(["ai.toolCall", "request", "verify stored"]));
  expect(calls.filter((call) => call.error_class === "bad_request")).toHaveLength(2);
});

test("a stack keeps its frames and loses its message, even a line of it that looks like a frame", () => {
  const message = "hush\n    at hush o'clock, 10:30";
  const frames = "    at refund (/app/orders.js:4:1)\n    at async Promise.all (index 0)";
  const stack = `TypeError: ${message}\n${frames}`;
  expect(stackText([{ name: "TypeError", message, stack }])).toBe(`TypeError\n${frames}`);
  expect(stackText([{ name: "TypeError", message: `changed: ${message}!`, stack }])).toBe(`TypeError\n${frames}`);
});

test("a healthy run gets no label, whatever the client", async () => {
  const { runs } = await sdk.record(() =>
    Promise.all(Object.values(CLIENTS).map(({ agent }) => agent(sdk.provider.url, "lookup"))),
  );
  expect(
    runs.map(({ model_calls, tool_calls, content, labels }) => ({ model_calls, tool_calls, content, labels })),
  ).toEqual(Object.keys(CLIENTS).map(() => ({ model_calls: 2, tool_calls: 1, content: "fingerprints", labels: [] })));
});

test("loops, unknown tools, schema checks and state checks are still labelled", async () => {
  const agents = {
    a: () => sdk.agent("loop"),
    b: () => CLIENTS["Vercel AI SDK with its own spans"].agent(sdk.provider.url, "loop"),
    c: () => sdk.agent("invent"),
    d: () =>
      sdk.agent(
        "lookup",
        tool("lookup", { parameters: z.object({ query: z.number() }) }, () => "nothing"),
      ),
    e: async () =>
      (await sdk.ask("hi")) && verify("paid", { before: { paid: 0 }, expected: { paid: 5 }, after: { paid: 7 } }),
  };
  const { runs } = await sdk.record(() =>
    Promise.all(Object.entries(agents).map(([agent, work]) => run({ agent }, work))),
  );
  expect(runs.map((row) => row.labels.sort())).toEqual([
    ["loop"],
    ["loop"],
    ["unknown_tool"],
    ["invalid_arguments"],
    ["false_success", "wrong_value"],
  ]);
});

test("an error keeps its class without its message", () => {
  const lines = readFileSync(new URL("../fixtures/provider-errors.jsonl", import.meta.url), "utf8")
    .trim()
    .split("\n");
  expect(lines.length).toBeGreaterThan(50);
  for (const line of lines) {
    const { error_type: type, message, status } = JSON.parse(line);
    const report = { type: type ?? "", message, status };
    const concealed = { type: errorCode(report), message: errorText(report), status };
    expect(classifyError(concealed), message).toEqual(classifyError(report));
  }
});

test("equal values have equal fingerprints, whatever the order of their keys", () => {
  expect(fingerprint('{"a":1, "b":[2]}')).toBe(fingerprint({ b: [2], a: 1 }));
  expect(fingerprint({ a: 1 })).not.toBe(fingerprint({ a: 2 }));
});
