import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { validationMessage } from "../../src/input/validation.ts";
import { ASSUMED_PRICE, JudgeCosts } from "../../src/judge/cost.ts";
import { JUDGE_LABELS } from "../../src/judge/labels.ts";
import { judgeSchema } from "../../src/judge/settings.ts";
import { Prices } from "../../src/pricing/prices.ts";

const BASE = { url: "https://api.openai.com/v1", model: "gpt-5-mini" };
const page = readFileSync(new URL("../../docs/judge.md", import.meta.url), "utf8");
const catalogue = readFileSync(new URL("../../docs/labels.md", import.meta.url), "utf8");

test.each([
  [{ url: "api.openai.com" }, "expected an http or https URL"],
  [{ url: "https://me:hunter2@example.com/v1" }, "give the key as api_key"],
  [{ api_key: "hunter2\nx" }, "printable ASCII"],
  [{ sample: 2 }, "sample"],
  [{ daily_budget_usd: 0 }, "daily_budget_usd"],
  [{ questions: { loop: "Did it loop?" } }, "is the label of a rule"],
  [{ questions: { "Was Rude": "Was it rude?" } }, "lower case with underscores"],
  [{ questions: { goal_drfit: false } }, "is not a built-in question"],
  [{ questions: { rude: " " } }, "this is empty"],
])("the config %j is refused", (fields, reason) => {
  const message = validationMessage(judgeSchema.safeParse({ ...BASE, ...fields }).error);
  expect(message).toContain(reason);
  expect(message).not.toContain("hunter2");
});

test("the docs say of each label what the console says, and their configs are valid", () => {
  for (const [label, { meaning, advice }] of Object.entries(JUDGE_LABELS))
    for (const text of [`| \`${label}\``, meaning, advice]) expect(catalogue).toContain(text);
  const configs = [...page.matchAll(/```yaml\n([^`]+)```/g)].flatMap(([, text]) => parse(text).judge ?? []);
  expect(configs.map((config) => judgeSchema.safeParse({ ...BASE, ...config }).error)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

const costsOf = (model, prices = []) => new JudgeCosts(judgeSchema.parse({ ...BASE, model }), new Prices(prices));
const MILLION = { input: 1e6, output: 1e6 };

test("a model without a price has no cost, and is charged at the assumed price", () => {
  const costs = costsOf("my-own-model");
  expect([costs.cost(MILLION, 0), costs.charge(MILLION, 0)]).toEqual([
    null,
    ASSUMED_PRICE.input + ASSUMED_PRICE.output,
  ]);
  expect(costsOf("my-own-model", [{ model: "my-*", input: 0, output: 0 }]).charge(MILLION, 0)).toBe(0);
});

test("a call reserves a token for each byte, and all the output that it may produce", () => {
  const costs = costsOf("priced", [{ model: "priced", input: 1, output: 10 }]);
  expect(costs.estimate({ body: "語".repeat(4000) }, 0)).toEqual({
    input_tokens: 3000,
    input_usd: expect.closeTo(0.003),
    max_usd: expect.closeTo(0.012 + 0.04, 6),
  });
});
