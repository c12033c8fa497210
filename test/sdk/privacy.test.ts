import { trace } from "@opentelemetry/api";
import { afterEach, expect, test, vi } from "vitest";
import { configure, run, tool } from "../../sdk/src/index.ts";
import { maskResource } from "../../sdk/src/privacy/forwarded.ts";
import { CLIENTS } from "./support/clients.ts";
import { sayEverywhere } from "./support/everywhere.ts";
import { API_KEY, user, useSdk } from "./support/recording.ts";
import { say } from "./support/script.ts";

const sdk = useSdk();
afterEach(() => configure({}));

test("content is sent by default, from every place", async () => {
  await sdk.record(() => sayEverywhere(sdk, "seen"));
  expect(new Set(sdk.wire.match(/seen-[a-z]+/g)).size).toBe(sayEverywhere.places);
});

test("keys and tokens are masked, wherever they appear", async () => {
  await sdk.record(() => sayEverywhere(sdk, `sk-proj-${"A1b2".repeat(8)}`));
  expect(sdk.wire).toContain("[masked:key]");
  expect(sdk.wire).not.toContain("A1b2");
});

test("a value that is named as a secret is masked, wherever it appears", async () => {
  await sdk.record(() => sayEverywhere(sdk, "DB_PASSWORD=hunter2"));
  expect(sdk.wire).toContain("DB_PASSWORD=[masked:password]");
  expect(sdk.wire).not.toContain("hunter2");
});

test("secrets are masked in names, and in attributes that are named as secrets", async () => {
  const [text, attributes] = ["password=hunter2", { "oauth.refresh_token": "hunter2", "app.page_token": "kept-1" }];
  await sdk.record(() =>
    run({ agent: text }, () => {
      const span = trace.getTracer("web").startSpan(text, { attributes });
      span.addEvent(text, attributes).addLink({ context: span.spanContext(), attributes }).end();
    }),
  );
  expect(sdk.wire).toContain("kept-1");
  expect(sdk.wire).not.toContain("hunter2");
  expect(maskResource({ ...attributes, note: text })).toEqual({
    "oauth.refresh_token": "[masked:key]",
    "app.page_token": "kept-1",
    note: "password=[masked:password]",
  });
});

test("the redact hook sees every text, and cannot break the JSON around it", async () => {
  configure({ redact: (text) => text.replaceAll("patient", '"someone"') });
  const { calls, tools } = await sdk.record(() => sayEverywhere(sdk, "patient"));
  expect(sdk.wire).not.toContain("patient");
  expect(sdk.wire).toContain("someone");
  expect(calls.length).toBeGreaterThan(0);
  expect(tools.map((step) => step.name)).toContain("lookup");
});

test("a redact hook that throws lets nothing through, and the application runs on", async () => {
  const warned = vi.spyOn(console, "warn").mockImplementation(() => {});
  configure({ redact: () => JSON.parse("{") });
  const { value, runs } = await sdk.record(() => sdk.agent("lookup confidential"));
  expect([value, runs.length, warned.mock.calls.length]).toEqual(["Hello.", 1, 1]);
  expect(sdk.wire).not.toContain("confidential");
});

test("a key in a header or in the URL stays here, even when the provider echoes it", async () => {
  const inUrl = "another-unusual-key";
  const body = JSON.stringify({ messages: user(say({ status: 401, body: `Who is ${inUrl}?` })) });
  const { calls } = await sdk.record(async () => {
    await fetch(`${sdk.provider.url}/v1/chat/completions?key=${inUrl}`, { method: "POST", body });
    const attributes = {
      "http.request.header.authorization": API_KEY,
      "url.full": `https://example.com/?k=${API_KEY}`,
    };
    trace.getTracer("http").startSpan("GET", { attributes }).end();
    await run({ agent: "echoed" }, () => sdk.ask("invalid"));
  });
  expect(calls.map((call) => call.error_message).sort()).toEqual([
    'Bad value "invalid" from Bearer [masked:key]',
    "Who is [masked:key]?",
  ]);
  expect(sdk.wire).not.toContain(API_KEY);
});

test("images and sounds are replaced by their type and size", async () => {
  const data = Buffer.alloc(30_000, "picture 123").toString("base64");
  const content = [
    { type: "image_url", image_url: { url: `data:image/png;base64,${data}` } },
    { type: "image_url", image_url: { url: "https://example.com/a.png?signature=abc" } },
    { type: "input_audio", input_audio: { format: "wav", data } },
    { type: "text", text: `![](data:image/png;base64,${data})` },
  ];
  const { spans } = await sdk.record(async () => {
    await sdk.ask(content);
    await CLIENTS.Anthropic.agent(sdk.provider.url, [{ type: "image", source: { media_type: "image/png", data } }]);
    tool("screenshot", () => ({ content: [{ type: "image", data }] }))();
  });
  expect(JSON.parse(spans[0].attributes["gen_ai.input.messages"])[0].parts).toEqual([
    { type: "blob", modality: "image", mime_type: "image/png", size: 30_000 },
    { type: "uri", modality: "image", uri: "https://example.com/a.png" },
    { type: "blob", modality: "audio", mime_type: "audio/wav", size: 30_000 },
    { type: "text", content: "![](data:image/png;base64,[30000 bytes omitted])" },
  ]);
  expect(sdk.wire).not.toContain(data.slice(0, 40));
});

test("a prompt too large for a span is cut, and stays JSON with its newest message whole", async () => {
  const messages = [...user("a long page ".repeat(300_000)), ...user("What does it say?")];
  const { spans } = await sdk.record(() => sdk.ask("", { messages }));
  expect(sdk.wire.length).toBeLessThan(2_000_000);
  expect(JSON.parse(spans[0].attributes["gen_ai.input.messages"])[1].parts[0].content).toBe("What does it say?");
});
