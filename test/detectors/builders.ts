import { evaluateRun } from "../../src/detectors/evaluate.ts";
import { policySchema } from "../../src/detectors/policy.ts";

const NO_USAGE = {
  input: null,
  cacheRead: null,
  cacheWrite: null,
  cacheWriteHour: null,
  output: null,
  reasoning: null,
};
const json = (value) => (typeof value === "string" || value === null ? value : JSON.stringify(value));

export const usage = (input, output) => ({ ...NO_USAGE, input, output });
export const failure = (message, type = "Error") => ({ type, message, status: null });
export const user = (text) => ({ role: "user", text });

export const model = (fields = {}) => ({
  kind: "model",
  name: "chat",
  operation: "chat",
  provider: "openai",
  gateway: "",
  failedAtGateway: false,
  requestModel: fields.model ?? "gpt-4o",
  model: "gpt-4o",
  responseId: "",
  usage: NO_USAGE,
  cost: null,
  timeToFirstTokenMs: null,
  finishReason: "stop",
  rawFinishReason: "",
  input: [],
  inputBytes: null,
  output: null,
  tools: null,
  wantsJson: false,
  contextWindow: null,
  attempt: null,
  requestsHeadroom: null,
  tokensHeadroom: null,
  ...fields,
});

export const reply = (text, fields = {}) => model({ output: { role: "assistant", text, toolCalls: [] }, ...fields });

export const modelError = (errorClass, retryable, fields = {}, retryAfterMs = null) =>
  model({ finishReason: "", error: { ...failure(errorClass), class: errorClass, retryable, retryAfterMs }, ...fields });

/** Builds a model step and the tool step that it requested. `by` holds fields of the model step. */
export function call(name, args, result, { by = {}, ...fields } = {}) {
  const output = { role: "assistant", text: "", toolCalls: [{ id: "", name, arguments: json(args) }] };
  const tool = {
    kind: "tool",
    name,
    spanId: "",
    callId: "",
    answered: true,
    arguments: json(args),
    result: json(result),
    effect: "",
    needsApproval: false,
    invalidArguments: [],
    invalidResult: [],
  };
  const { agent = "support", parentId = "" } = fields;
  return [model({ finishReason: "tool_call", output, agent, parentId, ...by }), { ...tool, ...fields }];
}

export const agent = (name, fields = {}) => ({
  kind: "agent",
  id: name,
  name,
  agent: name,
  input: null,
  output: null,
  limits: {},
  allowedTools: null,
  limitReached: null,
  ...fields,
});

export const check = (name, passed, fields = {}) => ({
  kind: "check",
  name,
  passed,
  constraint: false,
  differences: [],
  score: null,
  ...fields,
});

export const approval = (name, decision) => ({
  kind: "approval",
  name,
  decision,
  decider: "supervisor",
  byPerson: true,
  toolStepId: "",
});

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** Builds a run with steps a second apart. `task` is the user's first message, and each model call gets `tools`. */
export function run(nested, { task = "Help me.", tools = null, ...fields } = {}) {
  const definitions = tools?.map((tool) => (typeof tool === "string" ? { name: tool } : tool)) ?? null;
  let requester = null;
  const steps = nested.flat(Infinity).map((own, index) => {
    const base = { parentId: "", spanId: "span", agent: "support", durationMs: 100, error: null };
    const step = { id: `s${index}`, startedAt: index * 1000, ...base, ...own };
    if (step.kind === "tool") return { requestedBy: requester?.id ?? "", ...step };
    if (step.kind !== "model") return step;
    const input = !requester && step.input?.length === 0 ? [user(task)] : step.input;
    requester = { ...step, input, tools: step.tools ?? definitions };
    return requester;
  });
  return {
    id: "run",
    service: "shop",
    environment: "",
    agent: "support",
    source: "live",
    startedAt: 0,
    endedAt: steps.length * 1000,
    durationMs: steps.length * 1000,
    waitingMs: 0,
    ending: "normal",
    error: null,
    hasRoot: true,
    answer: requester?.output?.text || null,
    steps,
    content: "text",
    dialects: [],
    flaws: [],
    ...fields,
  };
}

export function evaluated(steps, { policy, baseline, ...fields } = {}) {
  const onError = (_, error) => {
    throw error;
  };
  return evaluateRun(run(steps, fields), { policy: policySchema.parse(policy), baseline, onError });
}

/** Returns the run's distinct labels. A label ends in `!` if its finding is an error. */
export function labels(steps, fields) {
  const { findings } = evaluated(steps, fields);
  return [...new Set(findings.map(({ label, severity }) => (severity === "error" ? `${label}!` : label)))].sort();
}
