/** Fills a project with runs that have one mark in every name, and another wherever there is content. */
import { expect, vi } from "vitest";
import { judgementSpan } from "../../../src/judge/record.ts";
import { encodeJson } from "../../../src/otlp/encode-json.ts";
import { promptHashOf } from "../../../src/runs/excerpt.ts";
import { agentSpan, chatSpan, log, span } from "../../support/records.ts";

/** A mark has only letters, because a problem's title leaves out whatever looks like an id. */
export const marksOf = (project) => ({ name: `named${project}`, content: `secret${project}` });

export const keyOf = (project, kind) => `key-${project}-${kind}`;

/** A key of each kind, and for each kind that reads, one that is denied content. Each is named as in `payments read`. */
export const keysOf = (project) =>
  Object.fromEntries(
    ["ingest", "read", "write", "admin"].map((kind) => [
      `${kind}_keys`,
      [
        { name: `${project} ${kind}`, key: keyOf(project, kind) },
        { name: `${project} ${kind} denied`, key: keyOf(project, `${kind}-denied`), content: false },
      ],
    ]),
  );

export const as = (project, kind) => ({ authorization: `Bearer ${keyOf(project, kind)}` });

/** One rule fires with content in a label, and the other fails with content in its error. */
export const QUOTING_RULES = [
  {
    name: "quoting",
    for: "0s",
    summary: "{{agent}} met {{said}}",
    sql: `SELECT agent, max(error_message) AS said, [said] AS all, count() AS value
      FROM steps WHERE error_message != '' GROUP BY agent`,
  },
  { name: "failing", sql: "SELECT toUInt8(max(error_message)) AS value FROM steps HAVING count() > 0" },
];

/** `operation` is as in `get /api/v1/runs/{id}`. The path's parameters are taken from `input`. */
export async function call(collector, headers, operation, input = {}) {
  const [method, template] = operation.split(" ");
  const path = template.replace(/\{(\w+)\}/g, (_, name) => input[name]);
  const rest = Object.fromEntries(Object.entries(input).filter(([name]) => !template.includes(`{${name}}`)));
  const hasBody = method === "post" || method === "patch";
  const response = await collector.request(hasBody ? path : `${path}?${new URLSearchParams(rest)}`, {
    method: method.toUpperCase(),
    headers: { "content-type": "application/json", ...headers },
    body: hasBody ? JSON.stringify(rest) : undefined,
    redirect: "manual",
  });
  const text = await response.text();
  return { status: response.status, text, json: () => JSON.parse(text) };
}

const message = (role, content) => JSON.stringify([{ role, parts: [{ type: "text", content }] }]);

function failedRun({ name, content }, attributes) {
  const start = Date.now() - 60_000;
  const error = `ledger ${content}ly locked`;
  const stack = `LedgerError: ${error}\n    at pay (/app/${content}.js:1:1)`;
  const exception = { "exception.type": "LedgerError", "exception.message": error, "exception.stacktrace": stack };
  const root = agentSpan({
    agent: name,
    service: name,
    start,
    ms: 900,
    error,
    events: [{ name: "exception", attributes: exception }],
    attributes: {
      "user.id": name,
      "gen_ai.conversation.id": "chat",
      "runlight.release": "next",
      "tenant.id": name,
      "input.value": content,
      ...attributes,
    },
  });
  const under = (parent, offset) => ({
    traceId: root.traceId,
    parent: parent.spanId,
    start: start + offset,
    service: name,
  });
  const tool = span({
    ...under(root, 300),
    name: `execute_tool ${name}`,
    error,
    attributes: {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": name,
      "gen_ai.tool.call.arguments": JSON.stringify({ [content]: content }),
      "gen_ai.tool.call.result": content,
      "our.own.note": content,
    },
  });
  const chat = chatSpan({
    ...under(root, 100),
    attributes: {
      "gen_ai.system_instructions": JSON.stringify([{ type: "text", content }]),
      "gen_ai.input.messages": message("user", `ask about ${content}`),
      "gen_ai.output.messages": message("assistant", `answer about ${content}`),
    },
  });
  const route = span({
    ...under(root, 50),
    name: "route",
    attributes: { "runlight.kind": "route", "runlight.route.chosen": name, "runlight.route.reason": content },
  });
  const query = span({
    ...under(tool, 310),
    name: `SELECT ${name}`,
    attributes: { "db.system.name": "postgresql", "db.query.text": `SELECT '${content}'` },
  });
  const line = log({ traceId: root.traceId, spanId: tool.spanId, service: name, body: content });
  return [root, chat, tool, route, query, line];
}

export const inAnHour = () => new Date(Date.now() + 3_600_000).toISOString();

/** Returns the marks, and the ids that routes need. */
export async function fillProject(collector, project) {
  const marks = marksOf(project);
  const { name, content } = marks;
  const ask = async (operation, input) => {
    const reply = await call(collector, as(project, "admin"), operation, input);
    if (reply.status !== 200) throw new Error(`${operation}: ${reply.text}`);
    return reply.json();
  };
  const trial = (number) => ({ "runlight.source": "trial", "runlight.task.id": name, "runlight.trial": number });
  const runs = [{}, {}, {}, trial(0), trial(1)].map((attributes) => failedRun(marks, attributes));
  const [{ traceId }, { spanId: stepId }] = runs[2];
  const judgement = {
    label: "rude",
    severity: "warning",
    stepId,
    quote: content,
    reason: content,
    question: "Rude?",
    model: "m",
  };
  runs[2].push(judgementSpan({ id: traceId, traceId }, judgement, Date.now()));
  for (const [signal, path] of Object.entries({ span: "traces", log: "logs" })) {
    const records = runs.flat().filter((record) => record.signal === signal);
    await ask(`post /v1/${path}`, JSON.parse(encodeJson(signal, records)));
  }
  const [run, checked] = runs.map(([root]) => root.traceId);
  await ask("post /api/v1/feedback", { run_id: run, rating: 0, comment: content });
  await ask("post /api/v1/checks", { run_id: checked, name, before: {}, after: {}, expected: { [content]: content } });
  await ask("post /api/v1/flush", { close: true });

  const { findings } = await ask("get /api/v1/runs/{id}", { id: run });
  const finding = findings.find(({ problem_title }) => problem_title.includes(content));
  await ask("patch /api/v1/problems/{id}", { id: finding.problem_id, comment: content });
  await ask("post /api/v1/reviews", { run_id: run, label: "tool_error", correct: true, comment: content });
  const match = { agent: name, said: content };
  const silence = await ask("post /api/v1/silences", { match, ends_at: inAnHour(), comment: content });
  // A request for the alerts starts their evaluation, but waits only so long for the lease and for the results.
  const hasHistory = async () => {
    await ask("get /api/v1/alerts");
    expect((await ask("get /api/v1/alerts/history", { alert: "quoting" })).events).not.toEqual([]);
  };
  await vi.waitFor(hasHistory, 60_000);
  return { ...marks, run, checked, problem: finding.problem_id, silence: silence.id, prompt: promptHashOf(content) };
}
