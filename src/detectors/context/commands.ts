/** Tells a command that failed from a shell tool that failed. The model writes the command, so its exit is the agent's. */
import { memoizeByName } from "../../contract/memoize.ts";
import type { ToolDefinition } from "../../runs/message.ts";
import type { ToolStep } from "../../runs/step.ts";
import { isObject, parseJson } from "../text/json.ts";
import { anyOf, wordsOfName } from "../text/matching.ts";
import type { ToolFailure } from "./tool-failure.ts";

const INTERPRETER = /^(?:bash|sh|zsh|shell|powershell|pwsh|terminal|i?python|repl|interpreter|exec)$/;
const RUNS_CODE = /\b(?:run|exec|execute) (?:\w+ )?(?:commands?|cmd|code|script|tests?)\b/;
const COMMAND_FIELDS = ["command", "cmd", "commands", "script", "code"];

const EXIT_CODE =
  /(?:exit(?:ed)?(?: with)?|return)[ _]?(?:code|status)\W{1,4}-?[1-9]|non-zero exit|CalledProcessError|ShellError/i;
/** The command never ran, because whatever runs it is broken. */
const RUNNER_FAULT = anyOf(
  "spawn \\S{1,200} E[A-Z]{3,10}|failed to (?:spawn|start|connect to) (?:the |a )?(?:shell|sandbox|container|session|kernel)",
  "(?:sandbox|container|shell|session|kernel|runtime) (?:\\S{1,80} )?(?:is |was |has )?(?:unavailable|not running|not found|died|crashed|expired)",
  "must be restarted|^\\W{0,3}(?:error\\W{1,3})?(?:50[0234] )?(?:service unavailable|bad gateway|internal server error)",
);

/** Whether a tool's name says that it runs commands or code that the model writes. */
export const isShellTool = memoizeByName((name): boolean => {
  const words = wordsOfName(name);
  return words.some((word) => INTERPRETER.test(word)) || RUNS_CODE.test(words.join(" "));
});

/** Whether these are the tools of a coding agent, which can both run commands and edit files. */
export const areCodingTools = (tools: ToolDefinition[] | null | undefined): boolean =>
  Boolean(tools?.some(({ name }) => isShellTool(name)) && tools.some(({ name }) => /write|edit|patch/i.test(name)));

/** Whether a failed call ran its command, and the command is what failed. */
export function isCommandFailure(step: ToolStep, failure: ToolFailure): boolean {
  const isShell = isShellTool(step.name);
  if (EXIT_CODE.test(`${step.error?.type} ${failure.text} ${step.result?.slice(-100)}`)) {
    const given = isShell ? undefined : parseJson(step.arguments ?? "");
    return isShell || (isObject(given) && COMMAND_FIELDS.some((field) => field in given));
  }
  // Some shell tools return only what the command printed. An exception or a failed request is the tool's own.
  const isOwnError = step.error?.exception || step.error?.status || step.dependency?.failed;
  const ran = ["broken", "rejected", "transient"].includes(failure.kind);
  return isShell && ran && !isOwnError && !RUNNER_FAULT.test(failure.text);
}
