/** Builds the spans of small agent runs for the reports' tests. */
import { agentSpan, chatSpan, newTraceId, span } from "../support/records.ts";

export const MINUTE = 60_000;

/** `steps` are functions from below, each given the place of its span. `weight` is 2, 4 or 16. */
export function runOf({ steps = [model()], agent = "support", ms = 1000, weight, error, ...given } = {}) {
  const { start = Date.now() - 5 * MINUTE, release, task, trial, source, user, errorType, resource: more } = given;
  const resource = {
    "service.version": release,
    "runlight.task.id": task,
    "runlight.trial": trial,
    "runlight.source": source,
    ...more,
  };
  const traceState = weight ? `ot=th:${{ 2: "8", 4: "c", 16: "f" }[weight]}` : "";
  const trace = { traceId: newTraceId(), resource, traceState };
  const root = agentSpan({
    ...trace,
    agent,
    start,
    ms,
    error,
    attributes: { "user.id": user, "error.type": errorType },
  });
  const each = ms / (steps.length + 1);
  const place = (index) => ({ ...trace, parent: root.spanId, start: start + index * each + 1, ms: each / 2 });
  return [root, ...steps.map((step, index) => step(place(index)))];
}

export const model =
  ({ name = "gpt-4o", provider = "openai", status, usd, attributes = {} } = {}) =>
  (place) =>
    chatSpan({
      ...place,
      error: status && `${status} ${status === 429 ? "Rate limit reached" : "The server is overloaded"}`,
      attributes: {
        "gen_ai.request.model": name,
        "gen_ai.provider.name": provider,
        "runlight.cost.billed_usd": usd,
        ...(status && {
          "error.type": String(status),
          "gen_ai.usage.input_tokens": undefined,
          "gen_ai.usage.output_tokens": undefined,
        }),
        ...attributes,
      },
    });

export const tool =
  (name, { error, effect, attributes = {} } = {}) =>
  (place) =>
    span({
      ...place,
      name: `execute_tool ${name}`,
      error,
      attributes: {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "runlight.tool.effect": effect,
        ...attributes,
      },
    });

const marked = (kind, attributes) => (place) =>
  span({ ...place, name: kind, attributes: { "runlight.kind": kind, ...attributes } });

export const check = (passed) => marked("check", { "runlight.check.name": "done", "runlight.check.passed": passed });

export const approval = (name, decider) =>
  marked("approval", {
    "gen_ai.tool.name": name,
    "runlight.approval.decision": "approved",
    "runlight.approval.decider": decider,
  });

export const route = (failed, chosen) =>
  marked("route", {
    "runlight.route.candidates": [...failed, chosen],
    "runlight.route.failed": failed,
    "runlight.route.chosen": chosen,
  });

export const looping = (name) => {
  const attributes = { "gen_ai.tool.call.arguments": '{"id":7}', "gen_ai.tool.call.result": '{"found":false}' };
  return Array.from({ length: 6 }, () => [model(), tool(name, { attributes })]).flat();
};
