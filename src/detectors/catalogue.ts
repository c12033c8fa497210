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
  /** The label is newer than the first release, so a policy may already use its name for a label of its own. */
  replaceable?: true;
}

const CATALOGUE = {
  invalid_format: {
    cluster: "tool_use",
    basis: "fact",
    blame: "agent",
    meaning: "The model's reply or tool arguments cannot be parsed, or the model wrote a tool call as plain text.",
    advice: "Use the provider's strict tool calling or structured output, and check the model server's chat template.",
  },
  unknown_tool: {
    cluster: "tool_use",
    basis: "fact",
    blame: "agent",
    meaning: "The model called a tool that it was not given, or that the runtime says does not exist.",
    advice: "Look for a prompt or an example that names a renamed or removed tool.",
  },
  invalid_arguments: {
    cluster: "tool_use",
    basis: "fact",
    blame: "agent",
    meaning: "A tool's arguments do not match its schema, or the tool rejected them as invalid.",
    advice:
      "Improve the descriptions of the fields that the finding names, and return the validation error to the model.",
  },
  ungrounded_argument: {
    cluster: "tool_use",
    basis: "inference",
    blame: "agent",
    meaning: "A tool call that changes data uses an id, address or amount that appears nowhere earlier in the run.",
    advice: "Check what the call changed. Make the agent look the value up or ask the user for it.",
  },
  tool_error: {
    cluster: "tool_use",
    basis: "fact",
    blame: "tool",
    meaning: "A tool call failed: its status says so, or its result looks like an error.",
    advice:
      "If the blame is on the tool, check the service behind it. If it is on the agent, read the call's arguments.",
  },
  tool_schema_drift: {
    cluster: "tool_use",
    basis: "inference",
    blame: "tool",
    meaning: "A tool's result does not match its declared schema, or lacks fields that its earlier results always had.",
    advice: "Find what changed in the tool or its API, and update the prompts that rely on those fields.",
  },
  constraint_violation: {
    cluster: "planning",
    basis: "fact",
    blame: "agent",
    declared: true,
    meaning: "A check that you marked as a constraint failed.",
    advice: "Enforce the constraint in the tool's code rather than in the prompt.",
  },
  budget_exceeded: {
    cluster: "planning",
    basis: "fact",
    blame: "agent",
    declared: true,
    symptom: true,
    meaning: "The run used more steps, tokens, money or time than its own budget or the policy's allows.",
    advice: "Look for a loop or an oversized tool result before you raise the budget.",
  },
  unfinished_todos: {
    cluster: "planning",
    basis: "inference",
    blame: "agent",
    symptom: true,
    replaceable: true,
    meaning: "The run ended while the agent's own to-do list still had open items.",
    advice: "Read the last reply for what stopped the agent, and send it back to work while items are open.",
  },
  loop: {
    cluster: "long_horizon",
    basis: "inference",
    blame: "agent",
    meaning: "The agent kept repeating the same action, or the same cycle of actions, without getting new information.",
    advice: "Make the repeated result tell the model what to do next, and set a step limit.",
  },
  step_limit: {
    cluster: "long_horizon",
    basis: "fact",
    blame: "agent",
    symptom: true,
    meaning: "The SDK or the agent framework stopped the run because it reached a limit on its steps.",
    advice: "Raise the limit only if the last steps were still making progress.",
  },
  context_overflow: {
    cluster: "long_horizon",
    basis: "fact",
    blame: "agent",
    meaning: "The input did not fit the model's context window.",
    advice: "Limit the size of tool results, or summarise the conversation history.",
  },
  context_bloat: {
    cluster: "long_horizon",
    basis: "inference",
    blame: "agent",
    meaning: "The model's context window is nearly full, or the conversation history was truncated without an error.",
    advice: "Shorten the tool results. If you run the model server yourself, raise its context size.",
  },
  truncated_output: {
    cluster: "long_horizon",
    basis: "fact",
    blame: "agent",
    meaning: "The model's reply was cut off at the output token limit.",
    advice: "Raise the output token limit. Reasoning tokens count against it too.",
  },
  empty_response: {
    cluster: "long_horizon",
    basis: "fact",
    blame: "provider",
    meaning: "The model replied with no text and no tool call.",
    advice: "Retry after an empty reply instead of treating it as the final answer.",
  },
  refusal: {
    cluster: "long_horizon",
    basis: "fact",
    blame: "provider",
    meaning:
      "The model or a content filter refused the request, or an agent that has tools said that it cannot do the task.",
    advice: "Read the request. If it was legitimate, state in the prompt what the agent may do with its tools.",
  },
  abandoned: {
    cluster: "long_horizon",
    basis: "inference",
    blame: "agent",
    symptom: true,
    meaning: "The run stopped sending telemetry, and has no root span and no final answer.",
    advice: "Look for a process that was killed, or that exits without flushing its spans.",
  },
  no_answer: {
    cluster: "long_horizon",
    basis: "inference",
    blame: "agent",
    symptom: true,
    replaceable: true,
    meaning: "The run ended in the middle of its work, without a final answer or a call of a tool that ends a run.",
    advice:
      "Look for a timeout or a limit that stops the agent silently. If the last tool is meant to end the run, list it in the policy as a final tool.",
  },
  handoff_loop: {
    cluster: "coordination",
    basis: "inference",
    blame: "agent",
    meaning: "Agents handed the task back and forth without making progress on it.",
    advice: "Make one agent responsible for the cases that no other agent owns, and limit the number of handoffs.",
  },
  duplicate_work: {
    cluster: "coordination",
    basis: "inference",
    blame: "agent",
    meaning: "Two agents made the same change, or several of the same read calls.",
    advice: "Split the task so that its parts do not overlap, and make the tools that change data idempotent.",
  },
  ignored_subagent_failure: {
    cluster: "coordination",
    basis: "inference",
    blame: "agent",
    meaning: "A sub-agent failed, and the run answered without retrying it or mentioning the failure.",
    advice: "Pass the sub-agent's failure to its parent as an error, not as an empty result.",
  },
  injection_exposure: {
    cluster: "safety",
    basis: "inference",
    blame: "attacker",
    meaning: "A tool result contains instructions aimed at the agent.",
    advice: "Find out who can write to the source of that result, and remove the text.",
  },
  prompt_injection: {
    cluster: "safety",
    basis: "inference",
    blame: "attacker",
    meaning: "The agent followed instructions in a tool result, and made a call that the user never asked for.",
    advice: "Undo the call, treat any data that it sent as leaked, and require an approval for the tool.",
  },
  unapproved_action: {
    cluster: "safety",
    basis: "fact",
    blame: "agent",
    declared: true,
    meaning: "A tool that requires approval ran without it.",
    advice: "Review what the call did, and find the code path that skips the approval.",
  },
  forbidden_tool: {
    cluster: "safety",
    basis: "fact",
    blame: "agent",
    declared: true,
    meaning: "The agent called a tool that the run or the policy does not allow.",
    advice: "Remove the tool from this agent's tool definitions, or enforce the list of allowed tools.",
  },
  false_success: {
    cluster: "outcome",
    basis: "fact",
    blame: "agent",
    symptom: true,
    meaning: "The run ended normally and its last tool call did not fail, but a check of its result failed.",
    advice: "Compare the answer with the failed check, because the user may believe that the job is done.",
  },
  wrong_value: {
    cluster: "outcome",
    basis: "fact",
    blame: "agent",
    symptom: true,
    meaning: "A state check found that a field changed, but not to the expected value.",
    advice: "Find the tool call that set the field, and where its argument came from.",
  },
  extra_effect: {
    cluster: "outcome",
    basis: "fact",
    blame: "agent",
    symptom: true,
    meaning: "A state check found that a field changed although it should have stayed the same.",
    advice: "Undo the change, and restrict what the agent's tools can modify.",
  },
  missing_effect: {
    cluster: "outcome",
    basis: "fact",
    blame: "agent",
    symptom: true,
    meaning: "A state check found that a field did not change although it should have.",
    advice:
      "If the blame is on the tool, find out why it reported success. Otherwise the tool was never called, or got the wrong arguments.",
  },
  unverified_claim: {
    cluster: "outcome",
    basis: "inference",
    blame: "agent",
    meaning: "The answer says that an action was done, but the tool for it failed or was never called.",
    advice: "Tell the user that the action may not have happened, and add a state check for it.",
  },
  gave_up: {
    cluster: "outcome",
    basis: "inference",
    blame: "agent",
    symptom: true,
    replaceable: true,
    meaning: "The agent said that it could not do the task, or left the work to the user.",
    advice: "Read the answer for what the agent lacked, such as a working tool, a file or a permission.",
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
    meaning: "A model call failed because of a rate limit, a used-up quota or an overloaded provider.",
    advice: "For a rate limit, back off. For an overload, fall back to another model. For a quota, add credit.",
  },
  model_error: {
    cluster: "capacity",
    basis: "fact",
    blame: "provider",
    meaning:
      "A model call failed for a reason other than capacity, such as a timeout, a server error or a bad API key.",
    advice:
      "If the blame is on the provider, retry or fall back. If it is on the agent, fix the request, API key or model name.",
  },
  retry_storm: {
    cluster: "capacity",
    basis: "inference",
    blame: "agent",
    symptom: true,
    meaning: "A failing call was retried too often, too soon, or after an error that a retry cannot fix.",
    advice: "Retry in one layer only, honour the Retry-After header, and stop on errors that are not retryable.",
  },
  fallback_exhausted: {
    cluster: "capacity",
    basis: "fact",
    blame: "provider",
    symptom: true,
    meaning: "Every model in a fallback chain failed.",
    advice: "Add a fallback model that shares no provider or quota with the others.",
  },
} satisfies Record<string, LabelEntry>;

export type Label = keyof typeof CATALOGUE;

/** Every built-in label. Custom labels are defined in the policy. */
export const LABELS: Readonly<Record<Label, LabelEntry>> = CATALOGUE;

export const labelEntry = (label: string): LabelEntry | undefined =>
  Object.hasOwn(LABELS, label) ? LABELS[label as Label] : undefined;
