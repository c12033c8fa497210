/** A use of a tool can show as the model's request, as a span, as a result in the next input, or as all three. */
import { parseJson } from "../otlp/attributes.ts";
import type { Message, ToolCall } from "./message.ts";
import type { Call } from "./model-call.ts";
import { type PairingRule, pair } from "./pairing.ts";
import type { Execution } from "./tool-executions.ts";

import { sinceLastTurn } from "./turns.ts";

type Result = Extract<Message, { role: "tool" }>;

export interface ToolUse {
  request?: { call: Call; index: number; toolCall: ToolCall };
  execution?: Execution;
  /** What the model was told, and the call in which it was. */
  result?: { message: Result; call: Call };
}

/** What each of the three sightings is paired by. */
interface Sighting<Of> {
  of: Of;
  order: number;
  thread: string;
  id: string;
  name: string;
  arguments?: string | null;
}

type Seen = Sighting<ToolUse>;
type Key = (sighting: Sighting<unknown>) => string | undefined;

const rule = (key: Key, reachesBack: boolean, takerKey = key): PairingRule<Sighting<unknown>, Sighting<unknown>> => ({
  offerKey: key,
  takerKey,
  reachesBack,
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

/** A result with an id that nothing asked for is from before the run, unless requests come without ids. */
const RESULT_RULES = [
  rule(idInThread, false),
  rule(anyId, false),
  rule(nameInThread, false, (result) => (result.id ? undefined : nameInThread(result))),
  rule(inThread, false, ({ id, thread }) => (id ? undefined : thread)),
  rule(({ id, thread }) => (id ? undefined : thread), false, inThread),
];

export function toolUsesOf(calls: Call[], executions: Execution[]): ToolUse[] {
  const requests: Seen[] = [];
  const results: Sighting<NonNullable<ToolUse["result"]>>[] = [];
  for (const call of calls) {
    const { order, thread } = call.node;
    const { input, output } = call.report;
    output?.toolCalls.forEach((toolCall, index) => {
      const { id, name, arguments: json } = toolCall;
      requests.push({ of: { request: { call, index, toolCall } }, order, thread, id, name, arguments: json });
    });
    for (const message of input ? sinceLastTurn(input) : []) {
      if (message.role !== "tool") continue;
      results.push({ of: { message, call }, order, thread, id: message.callId, name: message.name ?? "" });
    }
  }
  const runs = executions.map((execution): Seen => {
    const { node, report } = execution;
    const { callId: id = "", tool: name, arguments: json } = report;
    return { of: { execution }, order: node.order, thread: node.thread, id, name, arguments: json };
  });

  const unpaired = new Set(runs);
  const join = (pairs: Map<Seen, Seen>) => {
    for (const [request, run] of pairs) {
      request.of.execution = run.of.execution;
      request.id ||= run.id;
      unpaired.delete(run);
    }
  };
  join(pair<Seen, Seen>(requests, runs, EXECUTION_RULES));
  // A tool on a machine whose clock is behind seems to run before it was asked for.
  const unserved = requests.filter((request) => !request.of.execution);
  const early = pair<Seen, Seen>([...unpaired], unserved, [rule(idAndName, true)]);
  join(new Map([...early].map(([run, request]) => [request, run])));
  const uses = requests.concat([...unpaired]);

  for (const [use, result] of pair<Seen, (typeof results)[number]>(uses, results, RESULT_RULES)) {
    use.of.result = result.of;
  }
  return uses.map((use) => use.of);
}
