import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { SOURCE_CASES } from "../../bench/labels/ground-truth.ts";
import { readVerdicts } from "../../bench/labels/verdicts.ts";
import { JUDGE_ACCURACY, publishedAccuracy } from "../../src/detectors/accuracy.ts";
import { LABELS } from "../../src/detectors/catalogue.ts";
import { JUDGE_LABELS } from "../../src/judge/labels.ts";

const textOf = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const published = [
  ...Object.keys(LABELS).map((label) => ({ label, ...publishedAccuracy(label) })),
  ...Object.keys(JUDGE_LABELS).map((label) => ({ label, ...JUDGE_ACCURACY })),
];
const by = (method) => published.filter((one) => one.method === method);
const measured = published.filter(({ method }) => method !== "unmeasured");

/** The cells of the table under a heading of the page, without its head. */
function rowsUnder(heading) {
  const section = textOf("docs/accuracy.md").split(`\n## ${heading}\n`)[1].split("\n## ")[0];
  return section.match(/^\| `.*/gm).map((row) => row.slice(2, -2).split(" | "));
}

test("the docs give each measured label's figure", () => {
  expect(rowsUnder("Precision").map((cells) => cells.slice(0, 4).map((cell) => cell.replace(/ \|$/, "")))).toEqual(
    measured.map(({ label, precision, right, sample, method }) => [
      `\`${label}\``,
      precision.toFixed(2),
      `${right.toLocaleString("en-US")} of ${sample.toLocaleString("en-US")}`,
      method,
    ]),
  );
});

test("the docs say of every other label why it is not measured", () => {
  const documented = rowsUnder("Labels that are not measured").flatMap(([labels, reason]) =>
    labels.match(/\w+/g).map((label) => [label, reason]),
  );
  expect(documented.sort()).toEqual(
    by("unmeasured")
      .map(({ label, reason }) => [label, reason])
      .sort(),
  );
});

test("the README's summary agrees with the figures", () => {
  const lowest = Math.min(...measured.map(({ precision }) => precision)).toFixed(2);
  expect(textOf("README.md").replace(/\s+/g, " ")).toContain(
    `the ${measured.length} labels that they exercise have a precision of ${lowest} or more. For ${by("model-labelled").length} of them`,
  );
});

test("a model-labelled figure is the count of its verdicts", () => {
  const counts = {};
  for (const { label, verdict } of readVerdicts("verdicts.csv")) {
    counts[label] ??= { right: 0, sample: 0 };
    counts[label].sample++;
    if (verdict === "right") counts[label].right++;
  }
  expect(
    Object.fromEntries(by("model-labelled").map(({ label, right, sample }) => [label, { right, sample }])),
  ).toEqual(counts);
});

test("a source-labelled figure has a truth in the bench", () => {
  const labelsOf = (list) => list.map(({ label }) => label).sort();
  expect(labelsOf(by("source-labelled"))).toEqual(labelsOf(SOURCE_CASES));
});

test("no label has a precision below 0.7", () => {
  expect(measured.filter(({ precision }) => precision < 0.7)).toEqual([]);
});

test("a user's own label has no published figure", () => {
  expect([publishedAccuracy("goodwill_refund"), publishedAccuracy("constructor")]).toEqual([undefined, undefined]);
});
