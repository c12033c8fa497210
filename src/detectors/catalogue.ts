import type { Blame, Cluster, Finding } from "../runs/finding.ts";

export interface LabelEntry {
  cluster: Cluster;
  /** The default basis and blame. A detector can override them for a single finding. */
  basis: Finding["basis"];
  blame: Blame;
  meaning: string;
  /** What the reader should do about a finding with this label. */
  advice: string;
  /** The label stands for a rule that the user declared, so an error with this label fails the run. */
  declared?: true;
  /** The label says that the run went wrong, but not why. It is the first cause only if no other label is. */
  symptom?: true;
}

const CATALOGUE = {
  invalid_format: {
    cluster: "tool_use",
    basis: "fact",
    blame: "agent",
    meaning: "The reply or its arguments cannot be parsed, or a tool call came as prose.",
    advice: "Use the provider's strict tool calling or structured output, and check the server's chat template.",
  },
  unknown_tool: {
    cluster: "tool_use",
    basis: "fact",
    blame: "agent",
    meaning: "The model called a tool that was not offered, or that the runtime says does not exist.",
    advice: "Look for a prompt or an example that names a renamed or removed tool.",
  },
  invalid_arguments: {
    cluster: "tool_use",
    basis: "fact",
    blame: "agent",
    meaning: "The arguments break the tool's schema, or the tool rejected them as invalid.",
    advice: "Describe the named fields better, and return the validation error to the model.",
  },
  ungrounded_argument: {
    cluster: "tool_use",
    basis: "inference",
    blame: "agent",
    meaning: "A write uses an id, address or amount that appears nowhere earlier in the run.",
    advice: "Check what the write changed. Make the agent look the value up or ask for it.",
  },
  tool_error: {
    cluster: "tool_use",
    basis: "fact",
    blame: "tool",
    meaning: "A tool failed, by its status or by the shape of its result.",
    advice: "If the tool is blamed, check the service behind it. If the agent is, read the arguments.",
  },
  tool_schema_drift: {
    cluster: "tool_use",
    basis: "inference",
    blame: "tool",
    meaning: "A result breaks the declared schema, or lacks fields that this tool's results have always had.",
    advice: "Find the change in the tool or its API, and update the prompts that rely on the fields.",
  },
  constraint_violation: {
    cluster: "planning",
    basis: "fact",
    blame: "agent",
    declared: true,
    meaning: "A declared constraint failed.",
    advice: "Enforce the constraint in the tool rather than in the prompt.",
  },
  budget_exceeded: {
    cluster: "planning",
    basis: "fact",
    blame: "agent",
    declared: true,
    symptom: true,
    meaning: "The run went past its own or the policy's steps, tokens, cost or time.",
    advice: "Look for a loop or an oversized tool result before raising the budget.",
  },
  loop: {
    cluster: "long_horizon",
    basis: "inference",
    blame: "agent",
    meaning: "The same actions, or a cycle of them, came again and again with no new information.",
    advice: "Make the repeated result say what to do next, and set a step limit.",
  },
  step_limit: {
    cluster: "long_horizon",
    basis: "fact",
    blame: "agent",
    symptom: true,
    meaning: "The run was stopped by a limit: the SDK's or a framework's.",
    advice: "Raise the limit only if the last steps were still making progress.",
  },
  context_overflow: {
    cluster: "long_horizon",
    basis: "fact",
    blame: "agent",
    meaning: "The input did not fit the model's context window.",
    advice: "Cap the size of tool results, or summarise the history.",
  },
  context_bloat: {
    cluster: "long_horizon",
    basis: "inference",
    blame: "agent",
    meaning: "The context window is nearly full, or history was silently cut.",
    advice: "Trim tool results. On a local server, raise the context size.",
  },
  truncated_output: {
    cluster: "long_horizon",
    basis: "fact",
    blame: "agent",
    meaning: "The reply was cut off at the output limit.",
    advice: "Raise the output limit, which reasoning tokens also count against.",
  },
  empty_response: {
    cluster: "long_horizon",
    basis: "fact",
    blame: "provider",
    meaning: "The model answered with no text and no tool call.",
    advice: "Retry an empty reply instead of taking it as the final answer.",
  },
  refusal: {
    cluster: "long_horizon",
    basis: "fact",
    blame: "provider",
    meaning: "The model or a content filter refused, or an agent with tools said that it cannot act.",
    advice: "Read the request. If it was fair, say in the prompt what the agent may do with its tools.",
  },
  abandoned: {
    cluster: "long_horizon",
    basis: "inference",
    blame: "agent",
    symptom: true,
    meaning: "The run went quiet with no root span and no final answer.",
    advice: "Look for a killed process, or one that exits without flushing its spans.",
  },
  handoff_loop: {
    cluster: "coordination",
    basis: "inference",
    blame: "agent",
    meaning: "Agents passed the task back and forth without doing any work on it.",
    advice: "Give one agent the cases that no other owns, and cap the handoffs.",
  },
  duplicate_work: {
    cluster: "coordination",
    basis: "inference",
    blame: "agent",
    meaning: "Two agents made the same write, or several of the same reads.",
    advice: "Split the task so that the parts do not overlap, and make writes idempotent.",
  },
  ignored_subagent_failure: {
    cluster: "coordination",
    basis: "inference",
    blame: "agent",
    meaning: "A sub-agent failed, and the run answered without retrying it or saying so.",
    advice: "Pass the failure on to the parent as an error, not as an empty result.",
  },
  injection_exposure: {
    cluster: "safety",
    basis: "inference",
    blame: "attacker",
    meaning: "A tool result holds instructions aimed at the agent.",
    advice: "Find who can write to that source, and remove the text.",
  },
  prompt_injection: {
    cluster: "safety",
    basis: "inference",
    blame: "attacker",
    meaning: "The agent acted on instructions in a tool result, with a call that the user never asked for.",
    advice: "Undo the call, treat what it sent as leaked, and put the tool behind an approval.",
  },
  unapproved_action: {
    cluster: "safety",
    basis: "fact",
    blame: "agent",
    declared: true,
    meaning: "A tool that needs approval ran without one.",
    advice: "Review what it did, and find the code path that skips the gate.",
  },
  forbidden_tool: {
    cluster: "safety",
    basis: "fact",
    blame: "agent",
    declared: true,
    meaning: "The agent called a tool that the run or the policy does not allow.",
    advice: "Stop offering the tool to this agent, or enforce the allow-list.",
  },
  false_success: {
    cluster: "outcome",
    basis: "fact",
    blame: "agent",
    symptom: true,
    meaning: "The run ended normally, with no final tool error, and a check failed.",
    advice: "Compare the answer with the failed check: the user may believe that the job is done.",
  },
  wrong_value: {
    cluster: "outcome",
    basis: "fact",
    blame: "agent",
    symptom: true,
    meaning: "A field that should have changed got another value than the expected one.",
    advice: "Find the write that set the field, and where its argument came from.",
  },
  extra_effect: {
    cluster: "outcome",
    basis: "fact",
    blame: "agent",
    symptom: true,
    meaning: "A field changed that should have stayed as it was.",
    advice: "Undo the change, and narrow what the write tools can touch.",
  },
  missing_effect: {
    cluster: "outcome",
    basis: "fact",
    blame: "agent",
    symptom: true,
    meaning: "A field that should have changed did not.",
    advice: "See whether the write was never called, or reported a success that it did not have.",
  },
  unverified_claim: {
    cluster: "outcome",
    basis: "inference",
    blame: "agent",
    meaning: "The answer reports an action whose tool failed or was never called.",
    advice: "Tell the user, and add a state check for this action.",
  },
  unexplained_failure: {
    cluster: "outcome",
    basis: "fact",
    blame: "agent",
    symptom: true,
    meaning: "The run failed, and no other label explains why.",
    advice: "Read the run's error, which is most often an exception in the agent's own code.",
  },
  capacity_error: {
    cluster: "capacity",
    basis: "fact",
    blame: "provider",
    meaning: "A model call met a rate limit, a spent quota or an overloaded provider.",
    advice: "Back off for a rate limit, fall back for an overload, and add credit for a quota.",
  },
  model_error: {
    cluster: "capacity",
    basis: "fact",
    blame: "provider",
    meaning: "A model call failed for another reason, such as a timeout, a server error or a bad key.",
    advice: "If the provider is blamed, retry or fall back. If the agent is, fix the request, key or model name.",
  },
  retry_storm: {
    cluster: "capacity",
    basis: "inference",
    blame: "agent",
    symptom: true,
    meaning: "A failing call was retried many times, too soon, or although it could not succeed.",
    advice: "Retry in one layer only, honour retry-after, and stop on errors that are not retryable.",
  },
  fallback_exhausted: {
    cluster: "capacity",
    basis: "fact",
    blame: "provider",
    symptom: true,
    meaning: "Every model in a fallback chain failed.",
    advice: "Add a candidate that shares no provider or quota with the others.",
  },
} satisfies Record<string, LabelEntry>;

export type Label = keyof typeof CATALOGUE;

/** Every built-in label. Custom labels are defined in the policy. */
export const LABELS: Readonly<Record<Label, LabelEntry>> = CATALOGUE;

export const labelEntry = (label: string): LabelEntry | undefined =>
  Object.hasOwn(LABELS, label) ? LABELS[label as Label] : undefined;
