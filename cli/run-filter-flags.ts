/** The flags that select runs, for every command that is filtered like `runlight runs`. */
import { type Command, InvalidArgumentError, Option } from "commander";
import { BLAMES, CLUSTERS, VERDICTS } from "../src/runs/finding.ts";
import { ENDINGS, SOURCES } from "../src/runs/run.ts";
import { RUN_FILTERS } from "../src/runs/run-filter.ts";
import { TERM_FILTERS, type TermFilter, termMistake } from "../src/runs/term-filters.ts";
import { whereOption } from "./flag-parsers.ts";
import { zoneOption } from "./report-output.ts";

type Filter = (typeof RUN_FILTERS)[number];
export type RunFilterFlags = { from: string; to: string; zone: string; [flag: string]: unknown };

/** These filters are validated, because a typing mistake would match no run and look like good news. */
const CHOICES: Partial<Record<Filter, readonly string[]>> = {
  source: SOURCES,
  blame: BLAMES,
  cluster: CLUSTERS,
  ending: ENDINGS,
  verdict: VERDICTS,
};

const FILTER_HELP: Record<Filter, string> = {
  environment: "in this deployment environment",
  service: "of this service",
  agent: "of this agent",
  model: "that called this model",
  release: "of this release",
  source: "from this source",
  label: "that have a finding with this label, such as loop",
  cause: "whose first cause has this label",
  problem: 'that have the problem with this whole id, from "runlight problems"',
  blame: "whose first cause is blamed on this party",
  cluster: "whose first cause is in this group of labels",
  ending: "that ended in this way",
  verdict: "whose checks gave this result",
  tool: "that called this tool",
  provider: "that called this model provider",
  dependency: "in which a tool or a model call went to the server with this address",
  gateway: "in which a model call went through the gateway with this name or address",
  tool_definitions: "whose tool definitions have this hash",
  exception: "in which an agent ended with an exception of this type, such as KeyError",
  injection_source: 'that read a prompt injection and called this tool, this server or "SERVER through TOOL"',
  error_class: "in which a step had this class of error, such as rate_limit",
  task: "of the test task with this id",
  user: "of the user with this id",
  conversation: "in the conversation with this id",
  prompt: "of the prompt version with this hash",
  request_model: "that requested this model",
  response_model: "in which this model answered, or was requested and gave no answer",
};

const TERM_HELP: Record<TermFilter, string> = {
  with: 'that satisfy all such terms, as in "retry_ms>0"',
  with_step: "in which one step satisfies all such terms, as in outcome=error",
  with_finding: "in which one finding satisfies all such terms, as in blame=tool",
};

const flagOf = (name: Filter | TermFilter, value = "name"): string => `--${name.replace("_", "-")} <${value}>`;

interface Wording {
  verb: "list" | "count" | "match";
  /** The command takes a run by its end, and not by any part of it. */
  byEnd?: boolean;
}

/** `only` begins each flag's help, as in "list only runs". */
export function withNameFilters(command: Command, names: readonly Filter[], only: string): Command {
  for (const name of names) {
    const choices = CHOICES[name];
    const listed = choices?.join(", ") ?? "";
    const help = `${only} ${FILTER_HELP[name]}${choices ? ` (choices: ${listed})` : ""}`;
    command.option(flagOf(name), help, (value: string, earlier: string[] = []) => {
      if (choices && !choices.includes(value)) throw new InvalidArgumentError(`Expected one of ${listed}.`);
      return [...earlier, value];
    });
  }
  return command;
}

export function withRunFilters(command: Command, { verb, byEnd = false }: Wording): Command {
  const only = `${verb} only runs`;
  command
    .option(
      "--from <time>",
      `${verb} runs that ${byEnd ? "ended" : "were in progress"} at or after this time, such as 2h, yesterday or "2026-03-01 14:30"`,
      "24h",
    )
    .option("--to <time>", `${verb} runs that ${byEnd ? "ended" : "started"} at or before this time`, "now")
    .addOption(zoneOption())
    .option("--failed", `${only} that are known to have failed`)
    .option("--suspect", `${only} that probably failed; with --failed, ${verb} both kinds`)
    .option("--production", `${only} that are live, or imported without a task id`)
    .option("--search <text>", `${only} with this text in an id, a name or a finding's message`)
    .option("--text <phrase>", `${only} with this phrase in a message or a tool's arguments or result, in any case`);
  if (!byEnd) command.option("--ended", `${only} that ended in the time range, as a breakdown counts them`);
  withNameFilters(command, RUN_FILTERS, only);
  for (const name of TERM_FILTERS) {
    command.option(flagOf(name, "term"), `${only} ${TERM_HELP[name]}`, (term: string, earlier: string[] = []) => {
      const mistake = termMistake(name, term);
      if (mistake) throw new InvalidArgumentError(`${mistake.charAt(0).toUpperCase()}${mistake.slice(1)}.`);
      return [...earlier, term];
    });
  }
  return command.addOption(whereOption(only));
}

const PARAMETER_NAMES = new Map<string, string>([
  ["search", "q"],
  ...[...RUN_FILTERS, ...TERM_FILTERS].map((name) => [new Option(flagOf(name)).attributeName(), name] as const),
]);

/** Renames the flags to the API's parameters. Other flags pass through. */
export const queryOf = (flags: RunFilterFlags): Record<string, unknown> =>
  Object.fromEntries(Object.entries(flags).map(([flag, value]) => [PARAMETER_NAMES.get(flag) ?? flag, value]));
