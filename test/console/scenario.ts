/** The runs that the browser tests look at. */
import { NEW_SUPPORT, SUPPORT } from "../../cli/demo/agents/support.ts";
import { Random } from "../../cli/demo/random.ts";
import { recordRun } from "../../cli/demo/run-spans.ts";
import { call, say } from "../../cli/demo/script.ts";
import { agentSpan, chatSpan, newTraceId, span } from "../support/records.ts";

export const HOSTILE = `<img src=x onerror="alert(1)"><script>alert(2)</script> it's a \\ [link](javascript:alert(3))`;
export const LONG_RUN_STEPS = 5000;

const random = new Random(1);
const play = (script, minutesAgo) => recordRun({ script, minutesAgo, random: random.fork() }, Date.now()).spans;
const track = call("track_parcel", { tracking_id: "T-1" }, { status: "in_transit" });

const conversation = { id: "chat-1", earlier: [] };
const healthy = { agent: SUPPORT, request: "Where is T-1?", turns: [track, say("It is on its way.")], conversation };
const looping = { agent: NEW_SUPPORT, request: "Where is T-1?", turns: Array(11).fill(track), conversation };

const falseSuccess = {
  agent: { ...SUPPORT, name: "refunds" },
  request: "Refund A-1.",
  turns: [call("refund", { order_id: "A-1", amount: 20 }, { accepted: true }), say("It is refunded.")],
  checks: [{ name: "refunded", outcome: { before: { paid: 0 }, expected: { paid: 20 }, after: { paid: 2 } } }],
};

const hostile = {
  agent: { ...SUPPORT, name: HOSTILE, release: HOSTILE, prompt: HOSTILE },
  request: `${HOSTILE} \u202egnp.exe \u{e0041}`,
  turns: [call(HOSTILE, { text: HOSTILE }, null, { error: HOSTILE }), say(HOSTILE)],
  checks: [{ name: HOSTILE, outcome: { before: {}, expected: { [HOSTILE]: 1 }, after: { [HOSTILE]: HOSTILE } } }],
};

const toolSpan = (name, fields) =>
  span({ attributes: { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name }, ...fields });

function longRun() {
  const start = Date.now() - 3_600_000;
  const root = agentSpan({ agent: "marathon", start, ms: LONG_RUN_STEPS * 10 });
  const steps = Array.from({ length: LONG_RUN_STEPS - 1 }, (_, i) =>
    toolSpan(`tool_${i + 1}`, {
      ...{ traceId: root.traceId, parent: root.spanId, start: start + i * 10, ms: 5 },
      error: i + 1 === 4321 ? "503 Service Unavailable" : undefined,
    }),
  );
  return [root, ...steps];
}

function fallback() {
  const [traceId, start] = [newTraceId(), Date.now() - 3_600_000];
  const root = agentSpan({ agent: "router", traceId, start, ms: 1000 });
  const unmetered = { "gen_ai.usage.input_tokens": undefined, "gen_ai.usage.output_tokens": undefined };
  const attempt = (offset, model, error) =>
    chatSpan({
      ...{ traceId, parent: root.spanId, start: start + offset, error },
      attributes: { "gen_ai.request.model": model, ...unmetered },
    });
  return [root, attempt(0, "large", "529 Overloaded"), attempt(300, "large", "529 Overloaded"), attempt(600, "small")];
}

/** `user-9` is the start of the other ids. One run's tool result holds a phrase far down, and escaped. */
const customers = ["user-9", "user-90", "user-91"].flatMap((id) => {
  const root = agentSpan({ agent: "shop", start: Date.now() - 30 * 3_600_000, attributes: { "user.id": id } });
  const call = toolSpan("read_ticket", {
    traceId: root.traceId,
    parent: root.spanId,
    start: Date.now() - 30 * 3_600_000,
  });
  const note = id === "user-90" ? String.raw`\u8fd4\u91d1 <b>now</b>` : "nothing";
  call.attributes.set("gen_ai.tool.call.result", `{"log":"${"line ".repeat(1000)}","note":"${note}"}`);
  return [root, call];
});

const times = (count, script, minutesAgo) =>
  Array.from({ length: count }, (_, i) => play(script, minutesAgo + i / 20)).flat();

export const TRACES = {
  healthy: times(55, healthy, 100),
  // One person's retries would be too little evidence to name a cause.
  looping: Array.from({ length: 21 }, (_, i) => play({ ...looping, userId: `buyer-${i}` }, 0.7 + i / 20)).flat(),
  falseSuccess: play(falseSuccess, 30),
  hostile: play(hostile, 40),
  long: longRun(),
  fallback: fallback(),
  customers,
};

export const idOf = (name) => TRACES[name][0].traceId;
