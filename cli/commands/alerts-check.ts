import { readFile } from "node:fs/promises";
import { Command } from "commander";
import type { RuleCheck } from "../../collector/api/schemas/rule-check.ts";
import { errorMessage, UserError } from "../../src/input/errors.ts";
import { decodeText } from "../../src/input/text-encoding.ts";
import { formatDuration } from "../../src/reports/document/numbers.ts";
import { Client } from "../client.ts";
import { subjectText } from "../label-text.ts";
import { zoneOption } from "../report-output.ts";
import { Progress, plural, print, printable, printJson, table, warn } from "../terminal.ts";

type Flags = { config?: string; from: string; to: string; step?: string; zone: string; json?: boolean };

export const alertsCheckCommand = new Command("check")
  .summary("check a rule, and say how often it would have fired")
  .description(
    "Check an alert rule, and replay it over stored runs to say how often it would have fired. Nobody is notified.",
  )
  .argument("<rule>", "the id of a built-in rule, or the name of one of yours")
  .option("--config <file>", "take the rule from this config file, which the collector need not have loaded")
  .option("--from <time>", "the start of the replay", "7d")
  .option("--to <time>", "the end of the replay", "now")
  .option("--step <duration>", "the time between evaluations (default: 15m for a week, and at least the interval)")
  .addOption(zoneOption())
  .option("--json", "print the result as JSON: {times_fired, firing_ms, alerts, …}")
  .action(async (name: string, { config, json, ...range }: Flags) => {
    const rule = config === undefined ? { name } : { rule: await ruleIn(config, name) };
    const progress = new Progress();
    const onProgress = ({ evaluated, steps }: RuleCheck) => progress.show(`${evaluated} of ${steps} evaluations`);
    const result = await new Client()
      .postWithProgress(
        "/api/v1/alerts/check",
        { ...rule, ...range },
        { onProgress, signal: new AbortController().signal },
      )
      .finally(() => progress.end());
    for (const warning of result.warnings) warn(`warning: ${warning}`);
    if (json) printJson(result);
    else await printResult(result, range.zone);
  });

/** Only the rule is read, so the variables that hold the receivers' secrets need not be set. */
async function ruleIn(path: string, name: string): Promise<unknown> {
  const { parse } = await import("yaml");
  const file = await readFile(path)
    .then((bytes) => parse(decodeText(bytes), { merge: true }))
    .catch((error) => {
      throw new UserError(`cannot read the config file ${path}: ${errorMessage(error).split("\n")[0]}`);
    });
  const project = file?.projects ? await new Client().findProject() : undefined;
  const own = project && file.projects[project]?.alerting;
  const section = own === undefined ? "alerting" : `projects.${project}.alerting`;
  const rules: unknown = (own === undefined ? file?.alerting : own)?.rules;
  const rule = Array.isArray(rules) && rules.find((each) => each?.name === name);
  if (!rule) throw new UserError(`${path} has no rule named ${name} under ${section}.rules`);
  return rule;
}

async function printResult(result: RuleCheck, zone: string): Promise<void> {
  const { formatTime } = await import("../../src/input/time.ts");
  const { rule, times_fired: times, alerts, unknown } = result;
  const time = (iso: string) => formatTime(iso, zone);
  const outcome = times === 0 ? "never have fired" : `have fired ${plural(times, "time")}`;
  print(
    printable(`${rule} is valid. From ${time(result.from)} to ${time(result.to)} ${zone}, it would ${outcome}.`),
    `It was evaluated every ${formatDuration(result.step_ms)}, so a shorter alert can be missed.`,
  );
  if (unknown > 0) print(printable(`In ${plural(unknown, "evaluation")}, its state was unknown: ${result.error}`));
  if (times === 0) return;

  const rows = alerts.map(({ labels, value, started_at, ended_at }) => [
    time(started_at),
    ended_at ? time(ended_at) : "still firing",
    value === null ? null : Number(value.toPrecision(4)),
    subjectText(labels),
  ]);
  print("", ...table(["began", "ended", "value", "labels"], rows));
  if (times > alerts.length) print(`These are the first ${alerts.length}.`);
}
