/**
 * One use of a tool can appear three times: as the model's request, as a span, and as a result in the next call's
 * input. This file matches the three.
 */
import { parseJson } from "../otlp/attributes.ts";
import type { Message, ToolCall } from "./message.ts";
import type { ModelCall } from "./model-call.ts";
import { type PairingRule, pair } from "./pairing.ts";
import type { ToolExecution } from "./tool-executions.ts";

import { sinceLastTurn } from "./turns.ts";

type Result = Extract<Message, { role: "tool" }>;

export interface ToolUse {
  request?: { call: ModelCall; index: number; toolCall: ToolCall };
  execution?: ToolExecution;
  /** The result message, and the call whose input held it. */
  result?: { message: Result; call: ModelCall };
}

/** A request, an execution or a result, with the fields by which it can be paired. */
interface Candidate<Of> {
  value: Of;
  order: number;
  thread: string;
  id: string;
  name: string;
  arguments?: string | null;
}

type UseCandidate = Candidate<ToolUse>;
type Key = (candidate: Candidate<unknown>) => string | undefined;

const rule = (
  key: Key,
  searchesOlderBatches: boolean,
  laterKey = key,
): PairingRule<Candidate<unknown>, Candidate<unknown>> => ({
  earlierKey: key,
  laterKey,
  searchesOlderBatches,
});

const idInThread: Key = ({ id, thread }) => (id ? `${thread}\n${id}` : undefined);
const idAndName: Key = ({ id, name }) => (id ? `${name}\n${id}` : undefined);
const anyId: Key = ({ id }) => id || undefined;
const nameInThread: Key = ({ name, thread }) => `${thread}\n${name}`;
const sameArguments: Key = ({ name, arguments: json }) =>
  json ? `${name}\n${JSON.stringify(parseJson(json)) ?? json}` : undefined;
const inThread: Key = ({ thread }) => thread;

const EXECUTION_RULES = [
  rule(idInThread, false),
  rule(anyId, true),
  rule(sameArguments, false),
  rule(nameInThread, false),
  rule(({ name }) => name, true),
  rule(inThread, false, ({ name, thread }) => (name === "" ? thread : undefined)),
];

/** A result whose id matches no request is from before the run, unless the requests have no ids. */
const RESULT_RULES = [
  rule(idInThread, false),
  rule(anyId, false),
  rule(nameInThread, false, (result) => (result.id ? undefined : nameInThread(result))),
  rule(inThread, false, ({ id, thread }) => (id ? undefined : thread)),
  rule(({ id, thread }) => (id ? undefined : thread), false, inThread),
];

export function toolUsesOf(calls: ModelCall[], executions: ToolExecution[]): ToolUse[] {
  const requests: UseCandidate[] = [];
  const results: Candidate<NonNullable<ToolUse["result"]>>[] = [];
  for (const call of calls) {
    const { order, thread } = call.node;
    const { input, output } = call.report;
    output?.toolCalls.forEach((toolCall, index) => {
      const { id, name, arguments: json } = toolCall;
      requests.push({ value: { request: { call, index, toolCall } }, order, thread, id, name, arguments: json });
    });
    for (const message of input ? sinceLastTurn(input) : []) {
      if (message.role !== "tool") continue;
      results.push({ value: { message, call }, order, thread, id: message.callId, name: message.name ?? "" });
    }
  }
  const executed = executions.map((execution): UseCandidate => {
    const { node, report } = execution;
    const { callId: id = "", tool: name, arguments: json } = report;
    return { value: { execution }, order: node.order, thread: node.thread, id, name, arguments: json };
  });

  if (requests.length === 0 && results.length === 0) return executed.map((use) => use.value);

  const unpaired = new Set(executed);
  const join = (pairs: Map<UseCandidate, UseCandidate>) => {
    for (const [request, executedUse] of pairs) {
      request.value.execution = executedUse.value.execution;
      request.id ||= executedUse.id;
      unpaired.delete(executedUse);
    }
  };
  join(pair<UseCandidate, UseCandidate>(requests, executed, EXECUTION_RULES));
  // If a tool's machine has a slow clock, the tool seems to run before it was requested.
  const unexecuted = requests.filter((request) => !request.value.execution);
  const early = pair<UseCandidate, UseCandidate>([...unpaired], unexecuted, [rule(idAndName, true)]);
  join(new Map([...early].map(([executedUse, request]) => [request, executedUse])));
  const uses = requests.concat([...unpaired]);

  for (const [use, result] of pair<UseCandidate, (typeof results)[number]>(uses, results, RESULT_RULES)) {
    use.value.result = result.value;
  }
  return uses.map((use) => use.value);
}
