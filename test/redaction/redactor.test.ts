import { randomBytes } from "node:crypto";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { maskSecrets } from "../../src/contract/masking.ts";
import { MAX_VALUE, Redactor } from "../../src/redaction/redactor.ts";
import { redactionSchema } from "../../src/redaction/settings.ts";
import { SECRETS as EXAMPLES, ORDINARY, unmarked } from "../contract/masking/examples.ts";
import { log, span } from "../support/records.ts";

function redacted(record, settings = {}) {
  new Redactor(redactionSchema.parse(settings)).redact(record);
  return record;
}

/** As a string and as bytes, which must agree. */
function text(value, settings) {
  const record = span();
  record.attributes.set("string", value).set("bytes", Buffer.from(value));
  const { attributes } = redacted(record, settings);
  expect(attributes.text("bytes")).toBe(attributes.text("string"));
  return attributes.text("string");
}

const TAIL = "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8";
const KEY = `sk-proj-${TAIL}`;
const SECRETS = {
  "an OpenAI key": ["", KEY],
  "an Anthropic key": ["", `sk-ant-api03-${TAIL}`],
  "a Google key": ["", `AIza${TAIL}`],
  "an AWS key id": ["", `AKIA${"A1".repeat(8)}`],
  "a GitHub token": ["", `ghp_${TAIL}`],
  "a Hugging Face token": ["", `hf_${TAIL}`],
  "a bearer token": ["Authorization: Bearer ", TAIL],
  "a JSON web token": ["", `eyJ${TAIL}.eyJ${TAIL}.${TAIL}`],
  "a key in a URL": ["https://example.com/v1?key=", TAIL],
  "a private key": ["", `-----BEGIN RSA PRIVATE KEY-----\n${TAIL}\n${TAIL}==\n-----END RSA PRIVATE KEY-----`],
};

describe("secrets", () => {
  it.each(Object.entries(SECRETS))("masks %s, at any offset and inside JSON", (_, [before, secret]) => {
    for (const start of ["", "é ", "ab ", "abc ", "line\n"]) {
      const sentence = `${start}${before}${secret} stays safe`;
      const masked = text(sentence);
      expect(masked.replace(/\[masked:\w+\]/, "…")).toBe(`${start}${before}… stays safe`);
      expect(JSON.parse(text(JSON.stringify([sentence])))).toEqual([masked]);
      expect(JSON.parse(JSON.parse(text(JSON.stringify(JSON.stringify([sentence])))))).toEqual([masked]);
    }
  });

  it("masks the same in bytes as in a string, wherever the secret lies", () => {
    const piece = fc.oneof(
      fc.constantFrom(...Object.values(SECRETS).map((parts) => parts.join(""))),
      fc.string({ unit: "grapheme" }),
    );
    const long = `eyJ${"a".repeat(900)}.eyJ${"b".repeat(900)}.${TAIL}`;
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 3 }), (pieces) => void text(pieces.join(" "))),
      { seed: 9, numRuns: 500 },
    );
    expect(text(long)).toBe("[masked:token]");
  });

  it("finds a key wherever it is put into a long text that was clean before", () => {
    const redactor = new Redactor(redactionSchema.parse({}));
    const clean = "The quick brown fox. ".repeat(400);
    const through = (note) => {
      const record = span({ attributes: {} });
      record.attributes.set("note", Buffer.from(note));
      redactor.redact(record);
      return record.attributes.text("note");
    };
    for (let at = 2000; at < clean.length; at += 7) {
      // All of the key but its end is in the clean text too, so only what follows the shared part makes it one.
      const start = `${clean.slice(0, at)} ${KEY.slice(0, 12)}`;
      expect(through(`${start} ${clean}`)).not.toContain("[masked");
      expect(through(`${start}${KEY.slice(12)} ${clean}`)).toContain("[masked:key]");
    }
  });

  it("masks a growing conversation as it would mask each prompt alone", () => {
    const redactor = new Redactor(redactionSchema.parse({}));
    const turns = [...EXAMPLES.map(unmarked), `API_KEY=${TAIL.repeat(100)}`, ...ORDINARY];
    const conversation = JSON.stringify(turns);
    for (let length = 2000; length < conversation.length; length += 331) {
      for (const prompt of [conversation.slice(0, length), `${conversation.slice(0, length - 700)} ends here`]) {
        const record = span();
        record.attributes.set("note", Buffer.from(prompt));
        redactor.redact(record);
        expect(record.attributes.text("note")).toBe(maskSecrets(prompt));
      }
    }
  });

  it("masks the password of a connection string", () => {
    expect(text("postgres://app:hunter2@db:5432/shop")).toBe("postgres://app:[masked:password]@db:5432/shop");
  });

  it.each([
    "task-1234567890123456789012345",
    "see sk-learn-tutorial-for-all-beginners",
    "the bearer of responsibilities",
  ])("leaves %s alone", (innocent) => expect(text(innocent)).toBe(innocent));

  it("finds a key in every part of a record", () => {
    const attributes = { note: KEY, [KEY]: "in the name", "oauth.refresh_token": TAIL };
    const records = [
      span({
        name: KEY,
        error: KEY,
        traceState: KEY,
        attributes,
        resource: attributes,
        events: [{ name: KEY, attributes }],
      }),
      log({ body: KEY, attributes, scope: KEY }),
    ];
    const everything = JSON.stringify(
      records.map((record) => redacted(record)),
      (_, value) => (value instanceof Map ? [...value] : typeof value === "bigint" ? 0 : value),
    );
    expect(everything).not.toContain(TAIL);
  });

  it("masks a recorded header whatever its value looks like", () => {
    const { attributes } = redacted(
      span({ attributes: { "http.request.header.x-api-key": "plain", "gen_ai.request.max_tokens": 5 } }),
    );
    expect([...attributes.values()]).toEqual(["[masked:key]", "5"]);
  });

  it.each([
    ["app.oauth.refresh_token", "plain"],
    ["db.passwd", 123456],
    ["aws.secretAccessKey", "plain"],
    ["env.DB_PASS", "plain"],
    ["tls.private_key", "plain"],
    ["http.request.header.x-tenant-token", ["plain"]],
    ["http.response.header.set-cookie", "a=b"],
    ["app.token", TAIL],
    ["app.credentials", TAIL],
  ])("masks the attribute %s whole", (key, value) => {
    expect(redacted(span({ attributes: { [key]: value } })).attributes.text(key)).toBe("[masked:key]");
  });

  it.each([
    ["gen_ai.usage.input_tokens", "1200"],
    ["gen_ai.token.type", "input"],
    ["gen_ai.server.time_to_first_token", "0.123456789012"],
    ["llm.token_count.prompt", "7"],
    ["app.next_page_token", TAIL],
    ["metadata.user_api_key_hash", TAIL],
    ["cache.key", TAIL],
    ["session.id", TAIL],
    ["user.has_password", "true"],
  ])("keeps the attribute %s", (key, value) => {
    expect(redacted(span({ attributes: { [key]: value } })).attributes.text(key)).toBe(value);
  });

  it("can be turned off", () => expect(text(KEY, { secrets: false })).toBe(KEY));
});

describe("options", () => {
  const ALL = { personal_data: ["email", "phone", "card", "iban", "ssn", "ip"] };

  it.each([
    ["email", "first.last+tag@mail.example.com"],
    ["phone", "+44 20 7946 0958"],
    ["phone", "(555) 010-0199"],
    ["card", "4111 1111 1111 1111"],
    ["card", "4111111111111111"],
    ["iban", "DE89 3704 0044 0532 0130 00"],
    ["ssn", "078-05-1120"],
    ["ip", "203.0.113.7"],
  ])("masks the %s %s only when asked", (kind, value) => {
    expect(text(`it is ${value}.`)).toBe(`it is ${value}.`);
    expect(text(`it is ${value}.`, ALL)).toBe(`it is [masked:${kind}].`);
  });

  it("leaves JSON valid, whatever it masks", () => {
    const piece = fc.constantFrom(
      "\n",
      "\t",
      "\u0001",
      '"',
      "\\",
      " ",
      "a@b.co",
      KEY,
      "4111111111111111",
      "://u:p@h",
      "Bearer ",
      "203.0.113.7",
    );
    const value = fc.oneof(
      fc.array(piece).map((pieces) => pieces.join("")),
      fc.constant(4111111111111111),
    );
    const property = fc.property(fc.array(value), (values) => {
      expect(JSON.parse(text(JSON.stringify(values), ALL))).toHaveLength(values.length);
    });
    fc.assert(property, { seed: 7, numRuns: 400 });
  });

  it("masks the whole match of the operator's own pattern", () => {
    expect(text("member M-(12) M-345", { patterns: { member: "(M)-\\d+" } })).toBe("member M-(12) [masked:member]");
  });

  it("refuses a pattern that is broken, by its name", () => {
    expect(redactionSchema.safeParse({ patterns: { bad: "(" } }).error.issues[0].path).toEqual(["patterns", "bad"]);
  });

  it("drops content and keeps the figures", () => {
    const attributes = { "gen_ai.input.messages": "private", "gen_ai.usage.input_tokens": 5 };
    const events = [{ name: "gen_ai.choice", attributes: { message: "private" } }];
    const kept = redacted(span({ attributes, events }), { content: "drop" });
    expect([...kept.attributes.keys(), ...kept.events[0].attributes.keys()]).toEqual(["gen_ai.usage.input_tokens"]);
    expect(redacted(log({ body: "private" }), { content: "drop" }).body).toBe("");
  });
});

describe("size", () => {
  const image = Buffer.concat([Buffer.from("\x89PNG\r\n\x1a\n", "latin1"), randomBytes(8992)]).toString("base64");

  it("replaces each inline file by its type, size and hash", () => {
    const json = JSON.stringify({ url: `data:image/webp;base64,${image}`, note: "look", data: `\n${image}` });
    const { url, note, data } = JSON.parse(text(json));
    expect(url).toMatch(/^\[blob: image\/webp, 9000 bytes, sha256 [0-9a-f]{16}\]$/);
    expect([note, data]).toEqual(["look", `\n${url.replace("webp", "png")}`]);
  });

  it("keeps a long text that only looks like base64", () => {
    expect(text("GATTACA".repeat(2000))).toHaveLength(14_000);
  });

  it("cuts a value past the limit, and says so", () => {
    expect(text("word ".repeat(4_000_000)).slice(MAX_VALUE)).toBe("[cut: 20000000 characters in all]");
  });
});
