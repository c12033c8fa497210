import fc from "fast-check";
import { expect, test } from "vitest";
import { findSecrets, maskBytes, maskSecrets } from "../../../src/contract/masking.ts";
import { elided, expected, ORDINARY, SECRETS, unmarked } from "./examples.ts";

const inBytes = (text) => maskBytes(Buffer.from(text), findSecrets(Buffer.from(text))).toString();
const nested = (text, levels) => (levels === 0 ? text : nested(JSON.stringify([text]), levels - 1));

test.for([
  ["every secret is masked, and nothing beside it", SECRETS],
  ["ordinary text stays as it is", ORDINARY],
])("%s, at any depth of JSON and any offset", ([, examples]) => {
  expect(examples.length).toBeGreaterThan(50);
  for (const example of examples) {
    for (const levels of [0, 1, 2, 3]) {
      for (const before of ["", "\n", "é\n", `${"Some words. ".repeat(12)}\n`]) {
        const text = nested(before + unmarked(example), levels);
        const masked = maskSecrets(text);
        expect.soft(elided(masked)).toBe(nested(before + expected(example), levels));
        expect.soft([inBytes(text), maskSecrets(masked)]).toEqual([masked, masked]);
      }
    }
  }
});

test("a mask names the kind of secret", () => {
  const text = `password="a1b2c3" auth_token="a1b2c3" api_key="a1b2c3" passphrase="two words"`;
  expect(maskSecrets(text).match(/(?<=masked:)\w+/g)).toEqual(["password", "token", "key", "secret"]);
});

test("a password that is a number in JSON becomes a string", () => {
  const masked = maskSecrets(JSON.stringify({ password: 123456, inner: JSON.stringify({ password: 654321 }) }));
  expect(JSON.parse(masked)).toEqual({ password: "[masked:password]", inner: '{"password":"[masked:password]"}' });
});

test("a long secret is masked to its end", () => {
  const long = "aB3".repeat(100_000);
  expect(elided(maskSecrets(`API_KEY=${long} {"token":"${long}"} sk-${long}.`))).toBe('API_KEY=… {"token":"…"} ….');
});

test.for([580, 590, 600, 800, 3000])("a URL's password of %i characters is masked to its end", (length) => {
  const url = `https://aws:${"aB3-x_9Q".repeat(400).slice(0, length)}@d.example/pypi/`;
  expect(elided(maskSecrets(url))).toBe("https://aws:…@d.example/pypi/");
  expect(elided(maskSecrets(encodeURIComponent(url)))).toBe("https%3A%2F%2Faws%3A…%40d.example%2Fpypi%2F");
});

test("JSON stays valid at every level, whichever parts of the examples meet in it", () => {
  const example = fc.constantFrom(...SECRETS.map(unmarked), ...ORDINARY);
  const part = fc.tuple(example, fc.nat(60), fc.nat(60)).map(([text, a, b]) => text.slice(a % 3 ? 0 : a, 10 + b * 3));
  const sign = fc.constantFrom('"', "'", "\\", "\n", "\b", ":", ",", "=", " ", "password", "value", "api_key");
  const text = fc.array(fc.oneof(part, sign), { maxLength: 3 }).map((parts) => parts.join(""));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      text,
      fc.constantFrom(123456, -12345678, 1234.5678, true, null),
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(text, tie("value"), { maxKeys: 2 }),
      tie("value").map((inner) => `JSON ${JSON.stringify(inner, null, 1)}`),
    ),
  }));
  const parse = (json) => JSON.parse(json, (_, item) => (item?.startsWith?.("JSON ") ? parse(item.slice(5)) : item));
  const property = fc.property(value, (given) => {
    expect(() => parse(maskSecrets(JSON.stringify(given)))).not.toThrow();
  });
  fc.assert(property, { seed: 3, numRuns: process.env.CI ? 30_000 : 1500 });
});
