/**
 * Gives a finding its problem: the one thing to fix that it shares with other findings. The id is a hash of the
 * problem's components, so it is the same on every collector and after `relabel`. People's statuses are stored under
 * these ids, so a change that alters an id makes a resolved problem look new.
 */
import { isListed } from "../detectors/policy.ts";
import type { Problem } from "../runs/finding.ts";
import { shortHash } from "../runs/hash.ts";
import { type Grouping, type GroupingInput, groupingOf, modelOf } from "./grouping.ts";
import { ATTRIBUTE_PREFIX, type ProblemRule } from "./rules.ts";
import { templateKey } from "./template.ts";

export const PROBLEM_ID_LENGTH = 16;
const MAX_NAME_LENGTH = 80;
const MATCHED_ERROR_LENGTH = 4000;
const ERROR_TEXT_START = " (“";

/** A problem that is split by `values` has the error's own text, with its ids and numbers, at the end of its title. */
export const withoutErrorText = (title: string): string => title.split(ERROR_TEXT_START, 1)[0] ?? "";

export function problemOf(input: GroupingInput): Problem {
  const grouping = groupingOf(input);
  const rule = input.context.rules.problems.find(({ when }) => matches(when, input, grouping));
  const { title, name, components } = rule?.merge ? merged(rule.merge) : described(input, grouping);
  const splits = (rule?.split_by ?? []).map((key) => ({ name: key, value: splitValue(key, input, grouping) }));
  const names = splits.flatMap(({ name, value }) => (name !== "values" && value ? shortName(value) : []));
  const suffix = names.length > 0 ? ` (${names.join(", ")})` : "";
  const errorText = splits.find(({ name }) => name === "values")?.value;
  const all = [...components, ...splits];
  const key = all.map(({ name, value }) => [name, name === "wording" ? templateKey(value) : value]);
  return {
    id: shortHash(JSON.stringify(key), PROBLEM_ID_LENGTH),
    title: title + suffix + (errorText ? `${ERROR_TEXT_START}${shortName(errorText)}”)` : ""),
    name: name + suffix,
    template: rule?.merge ? "" : (grouping.error?.template ?? ""),
    components: all,
  };
}

type Description = Pick<Problem, "title" | "name" | "components">;

const merged = (title: string): Description => ({ title, name: title, components: [{ name: "rule", value: title }] });

function described(input: GroupingInput, { subject, summary, fields = [], error }: Grouping): Description {
  const { label, blame } = input.finding;
  const agent = agentOf(input);
  const { type = "", template = "", frames = [] } = error ?? {};
  const components = [
    ["label", label],
    subject ?? ["", ""],
    [subject?.[0] === "agent" ? "parent" : "agent", blame === "agent" ? agent : ""],
    ["fault", summary],
    ...fields.map((field) => ["field", field]),
    ["type", type],
    ...frames.map((frame) => ["frame", frame]),
    // A plain `Error` says nothing by its type, and one function may throw it for several reasons.
    ["wording", frames.length > 0 && type !== "" ? "" : template],
  ].flatMap(([name = "", value = ""]) => (value === "" ? [] : [{ name, value }]));

  const lead = shortName(subject?.[1] || (blame === "agent" ? agent : ""));
  const place = frames[0] === undefined ? "" : ` in ${frames[0].replace(/ \(.*/, "")}`;
  const sentence = (...details: string[]) => {
    const what = [summary, ...details].filter(Boolean).join(": ") || "failed";
    return lead ? `${lead}: ${what}` : what.charAt(0).toUpperCase() + what.slice(1);
  };
  return {
    title: sentence(fields.join(", "), type && type + place, template || (type || !place ? "" : `exception${place}`)),
    name: sentence(type),
    components,
  };
}

/** A failed sub-agent is its parent's to handle, and a handoff loop belongs to no single one of its agents. */
function agentOf({ finding, step, context: { run } }: GroupingInput): string {
  if (finding.label === "ignored_subagent_failure") return String(finding.evidence.parent);
  if (finding.label === "handoff_loop") return "";
  const isOfRun = ["unexplained_failure", "budget_exceeded", "abandoned"].includes(finding.label);
  return (isOfRun ? "" : step.agent) || run.agent;
}

function matches(when: ProblemRule["when"], { finding, step, context }: GroupingInput, { error }: Grouping): boolean {
  const nameMatches = (pattern?: string, name?: string | false) => !pattern || (!!name && isListed(name, [pattern]));
  const errorText = () => {
    const reported = finding.label === "unexplained_failure" ? context.run.error : step.error;
    const failure = context.toolCallOf(step)?.failure?.text;
    const texts = [reported?.type, reported?.message.slice(0, MATCHED_ERROR_LENGTH), failure, error?.template];
    return texts.join("\n").toLowerCase();
  };
  return (
    nameMatches(when.label, finding.label) &&
    nameMatches(when.tool, step.kind === "tool" && step.name) &&
    nameMatches(when.model, step.kind === "model" && modelOf(step)) &&
    (!when.error || errorText().includes(when.error.toLowerCase()))
  );
}

function splitValue(key: string, input: GroupingInput, { error }: Grouping): string {
  const { step, context } = input;
  const { run } = context;
  if (key === "agent") return step.agent || run.agent;
  if (key === "service" || key === "environment") return run[key];
  if (key === "values") return error?.line() ?? "";
  if (key === "model") {
    const call = step.kind === "model" ? step : (context.toolCallOf(step)?.requester ?? context.lastChatCall);
    return call ? modelOf(call) : "";
  }
  const attribute = key.slice(ATTRIBUTE_PREFIX.length);
  return (Object.hasOwn(run.attributes, attribute) && run.attributes[attribute]) || "";
}

function shortName(name: string): string {
  const line = name.slice(0, MAX_NAME_LENGTH).replace(/\s+/g, " ").toWellFormed();
  return name.length > MAX_NAME_LENGTH ? `${line}…` : line;
}
