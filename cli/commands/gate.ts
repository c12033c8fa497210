import { Command, InvalidArgumentError } from "commander";
import { UserError } from "../../src/input/errors.ts";
import type { GateReport } from "../../src/reports/gate/gate.ts";
import type { Limits } from "../../src/reports/gate/limits.ts";
import { Client } from "../client.ts";
import { duration, wholeNumber } from "../flag-parsers.ts";
import { printDocument, save } from "../report-output.ts";
import { printJson } from "../terminal.ts";

type Ratios = Record<string, number>;

interface Flags {
  release: string;
  baseline?: string;
  agent?: string;
  model?: string;
  minPassRate?: number;
  minPassHat?: Ratios;
  maxLabel?: Ratios;
  maxCost?: number;
  maxP95?: number;
  maxCostIncrease?: number;
  maxLatencyIncrease?: number;
  minTrials?: number;
  minTasks?: number;
  config?: string;
  markdown?: string;
  junit?: string;
  json?: boolean;
}

const EXIT_CODES = { pass: 0, fail: 1, insufficient: 2 };

/** A number above 1 without a percent sign is rejected, because 20 meant as 20% would be read as 2,000%. */
function fraction(maxPercent: number): (text: string) => number {
  return (text) => {
    const [, number, sign] = /^(\d+(?:\.\d+)?|\.\d+)(%?)$/.exec(text.trim()) ?? [];
    if (Number(number) <= (sign ? maxPercent : 1)) return Number(number) / (sign ? 100 : 1);
    throw new InvalidArgumentError("Expected a fraction or a percentage, such as 0.9 or 90%.");
  };
}
const share = fraction(100);
const increase = fraction(Infinity);

function named(name: RegExp, example: string): (text: string, earlier?: Ratios) => Ratios {
  return (text, earlier) => {
    const [key = "", value, ...rest] = text.split("=");
    if (!name.test(key) || value === undefined || rest.length > 0)
      throw new InvalidArgumentError(`Expected ${example}.`);
    return { ...earlier, [key]: share(value) };
  };
}

function usd(text: string): number {
  const value = Number(text.replace(/^\$/, ""));
  if (value > 0 && value < Infinity) return value;
  throw new InvalidArgumentError("Expected an amount of dollars such as 0.25.");
}

export const gateCommand = new Command("gate")
  .summary("decide from its trials whether a release may ship")
  .description(
    "Check the trials of a release against your limits and against an earlier release. The exit code is 0 if the release passes, 1 if it fails, and 2 if there is too little data to decide.",
  )
  .requiredOption("--release <name>", "the release to check")
  .option(
    "--baseline <name>",
    "an earlier release to compare with; a statistically significant regression fails the gate",
  )
  .option("--agent <name>", "include only the trials of this agent")
  .option("--model <name>", "include only the trials that called this model")
  .option("--min-pass-rate <share>", "the lowest allowed pass rate, such as 0.9 or 90%", share)
  .option(
    "--min-pass-hat <k=share>",
    "the lowest allowed pass^k, the probability that all of k trials pass, such as 4=0.7; can be repeated",
    named(/^([1-9]\d?|100)$/, "k=share, such as 4=0.7"),
  )
  .option(
    "--max-label <label=share>",
    "the highest allowed share of trials with a label, such as loop=0.02; can be repeated",
    named(/^\w+$/, "label=share, such as loop=0.02"),
  )
  .option("--max-cost <usd>", "the highest allowed mean cost of a trial, in US dollars", usd)
  .option("--max-p95 <duration>", "the highest allowed 95th percentile of trial duration, such as 30s", duration)
  .option(
    "--max-cost-increase <share>",
    "the largest allowed rise in cost per trial over the baseline, such as 20%",
    increase,
  )
  .option(
    "--max-latency-increase <share>",
    "the largest allowed rise in mean trial duration over the baseline, such as 50%",
    increase,
  )
  .option("--min-trials <count>", "the fewest trials that the gate needs to decide (default: 10)", wholeNumber(1))
  .option("--min-tasks <count>", "the fewest tasks that the gate needs to decide (default: 1)", wholeNumber(1))
  .option(
    "--config <file>",
    "read limits from the gate section of this config file; flags override the file, and the file overrides the collector's config",
  )
  .option("--markdown <file>", "also write the report as Markdown to this file, or to standard output with -")
  .option("--junit <file>", "also write the report as JUnit XML to this file, or to standard output with -")
  .option("--json", "print the report as JSON: {status, checks, worse_tasks, …}")
  .action(async (flags: Flags) => {
    const { release, baseline, agent, model, markdown, junit, json } = flags;
    const printed = [markdown === "-", junit === "-", json].filter(Boolean).length;
    if (printed > 1)
      throw new UserError('only one of --json, "--markdown -" and "--junit -" can write to standard output');
    if (baseline === undefined && (flags.maxCostIncrease ?? flags.maxLatencyIncrease) !== undefined) {
      throw new UserError("--max-cost-increase and --max-latency-increase need --baseline");
    }
    const limits = await limitsOf(flags);
    const report = await new Client().post<GateReport>("/api/v1/gate", { release, baseline, agent, model, limits });

    const [{ gateDocument, toJunit }, { toMarkdown }] = await Promise.all([
      import("../../src/reports/gate/gate-document.ts"),
      import("../../src/reports/document/markdown.ts"),
    ]);
    if (json) printJson(report);
    if (printed === 0) printDocument(gateDocument(report));
    if (markdown) await save(markdown, toMarkdown(gateDocument(report)));
    if (junit) await save(junit, toJunit(report));
    process.exitCode = EXIT_CODES[report.status];
  });

async function limitsOf(flags: Flags): Promise<Limits> {
  const given = {
    min_pass_rate: flags.minPassRate,
    min_pass_hat_k: flags.minPassHat,
    max_label_rate: flags.maxLabel,
    max_cost_usd: flags.maxCost,
    max_p95_seconds: flags.maxP95 && flags.maxP95 / 1000,
    max_cost_increase: flags.maxCostIncrease,
    max_latency_increase: flags.maxLatencyIncrease,
    min_trials: flags.minTrials,
    min_tasks: flags.minTasks,
  };
  if (flags.config === undefined) return given;
  const [{ loadProjectConfig }, { mergeLimits }] = await Promise.all([
    import("../project-config.ts"),
    import("../../src/reports/gate/limits.ts"),
  ]);
  const config = await loadProjectConfig(flags.config, () => new Client().findProject());
  return mergeLimits(config.gate, given);
}
