/** What the two SDKs must agree on. The Python SDK's tests read the same vectors. */
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import manifest from "../../sdk/package.json" with { type: "json" };
import { PATHS, PROVIDERS } from "../../sdk/src/apis/providers.ts";
import { PERMANENT, PHRASES } from "../../sdk/src/privacy/error-text.ts";
import { fingerprint } from "../../sdk/src/privacy/fingerprint.ts";
import { samplerOf } from "../../sdk/src/tracing/sampler.ts";
import { GEN_AI, RUNLIGHT, SDK_SCOPE } from "../../src/contract/attributes.ts";
import { CONTENT_ENDING, CONTENT_NAMES, NOT_CONTENT } from "../../src/contract/content.ts";
import { GENERIC_CODES, NOISE, STATUSES, WORDINGS } from "../../src/contract/error-wording.ts";
import { maskSecrets } from "../../src/contract/masking.ts";
import { MAX_KEY_LENGTH, MAX_RUN_ATTRIBUTES, MAX_VALUE_LENGTH } from "../../src/contract/run-attributes.ts";
import { KEY_SHAPES } from "../../src/contract/secrets/known-keys.ts";
import { compareStates } from "../../src/contract/state.ts";

const PACKAGE = new URL("../../sdk/python/src/runlight/", import.meta.url);
const vectors = (name) =>
  JSON.parse(readFileSync(new URL(`../fixtures/sdk-vectors/${name}.json`, import.meta.url), "utf8"));

/** Python has no lookbehind of varying length, so the text to keep becomes the first group. */
const withKeptGroup = ({ source, ignoreCase }) =>
  (ignoreCase ? "(?i)" : "") + (source.startsWith("(?<=") ? `(${source.slice(4)}` : `()${source}`);

test("the Python SDK has the current tables. To rewrite them, run this file with `npx vitest run --update`", async () => {
  const contract = {
    scope: SDK_SCOPE,
    version: manifest.version,
    runAttributes: { count: MAX_RUN_ATTRIBUTES, keyLength: MAX_KEY_LENGTH, valueLength: MAX_VALUE_LENGTH },
    content: { names: [...CONTENT_NAMES], ending: CONTENT_ENDING, exceptions: NOT_CONTENT },
    keys: KEY_SHAPES.map(([prefixes, rest]) => [prefixes.split(" "), rest]),
    providers: {
      hosts: PROVIDERS.map(({ host, name }) => [host, name]),
      paths: PATHS.map(({ path, name }) => [path, name]),
    },
    errors: {
      wordings: WORDINGS,
      codes: GENERIC_CODES,
      statuses: STATUSES,
      noise: NOISE.map(withKeptGroup),
      phrases: PHRASES,
      permanentPhrases: PERMANENT,
    },
  };
  const json = JSON.stringify(contract, (_, value) => (value instanceof RegExp ? value.source : value), 1);
  await expect(`${json}\n`).toMatchFileSnapshot(new URL("contract.json", PACKAGE).pathname);
});

test("the Python SDK uses only attributes that the contract names", () => {
  const files = readdirSync(PACKAGE, { recursive: true }).filter((name) => name.endsWith(".py"));
  const source = files.map((name) => readFileSync(new URL(name, PACKAGE), "utf8")).join("");
  const used = new Set(source.match(/(?<=")(?:gen_ai|runlight)\.[\w.]+(?=")/g));
  const known = [
    ...Object.values(GEN_AI),
    ...Object.values(RUNLIGHT),
    "gen_ai.request.temperature",
    "gen_ai.request.top_p",
  ];
  expect(used.size).toBeGreaterThan(60);
  expect([...used].filter((name) => !known.includes(name))).toEqual([]);
});

test.for(vectors("masks"))("masks %j", ([text, masked]) => {
  expect(maskSecrets(text)).toBe(masked);
  expect(maskSecrets(JSON.stringify([text]))).toBe(JSON.stringify([masked]));
});

test.for(vectors("states"))("compares states: $name", ({ differences, ...states }) => {
  expect(compareStates(states)).toEqual(differences);
});

test.for(vectors("sampling"))("samples with $sampler and $argument", ({ sampler, argument, state, kept, dropped }) => {
  const { shouldSample, traceState } = samplerOf({ OTEL_TRACES_SAMPLER: sampler, OTEL_TRACES_SAMPLER_ARG: argument });
  expect([...kept, ...dropped].filter(shouldSample)).toEqual(kept);
  expect(traceState?.serialize()).toBe(state);
});

test("fingerprints with a shared key", () => {
  const { key, cases } = vectors("fingerprints");
  process.env.RUNLIGHT_FINGERPRINT_KEY = key;
  expect(cases.map(([value]) => [value, fingerprint(value)])).toEqual(cases);
});
