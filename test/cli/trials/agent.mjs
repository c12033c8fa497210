// An agent with no SDK: it reads the standard variables, and does what its task says.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";

const task = JSON.parse(readFileSync(0, "utf8"));
const pairs = (text = "") => text.split(",").flatMap((pair) => (pair ? [pair.split("=").map(decodeURIComponent)] : []));
const listed = (entries) => entries.map(([key, value]) => ({ key, value: { stringValue: String(value) } }));

async function report(passed) {
  const [traceId, root] = [16, 8].map((bytes) => randomBytes(bytes).toString("hex"));
  const time = `${Date.now()}000000`;
  const span = (attributes, parentSpanId = root, spanId = randomBytes(8).toString("hex")) => ({
    ...{ traceId, spanId, parentSpanId, name: "span", startTimeUnixNano: time, endTimeUnixNano: time },
    attributes: listed(Object.entries(attributes)),
  });
  const spans = [
    span({ "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "clerk", ...task.attributes }, "", root),
    span({ "gen_ai.operation.name": "chat", "gen_ai.request.model": process.env.MODEL ?? "small" }),
    ...(passed === null ? [] : [span({ "runlight.kind": "check", "runlight.check.passed": passed })]),
  ];
  const resource = { attributes: listed(pairs(process.env.OTEL_RESOURCE_ATTRIBUTES)) };
  await fetch(`${process.env.OTEL_EXPORTER_OTLP_ENDPOINT}/v1/traces`, {
    method: "POST",
    headers: [["content-type", "application/json"], ...pairs(process.env.OTEL_EXPORTER_OTLP_HEADERS)],
    body: JSON.stringify({ resourceSpans: [{ resource, scopeSpans: [{ spans }] }] }),
  });
}

for (const passed of task.runs ?? []) await report(passed);
if (task.hang) {
  const helper = spawn(process.execPath, ["-e", "setTimeout(() => {}, 60_000)"], { stdio: "ignore" });
  writeFileSync(task.hang, String(helper.pid));
}
if (task.crash) {
  console.error("out of \x1b[31mmemory");
  process.exit(3);
}
