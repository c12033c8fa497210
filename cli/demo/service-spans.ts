/** Adds what ordinary instrumentation records around an agent: the request above it, and its tools' queries and calls. */
import { GEN_AI } from "../../src/contract/attributes.ts";
import { Attributes } from "../../src/otlp/attributes.ts";
import { SPAN_KIND, type SpanRecord, STATUS } from "../../src/otlp/record.ts";
import { Random } from "./random.ts";
import type { Script } from "./script.ts";
import { tenantAttributes, tenantOf } from "./tenants.ts";

interface Operation {
  name: string;
  kind: number;
  attributes: Record<string, unknown>;
}

const request = (route: string): Operation => ({
  name: `POST ${route}`,
  kind: SPAN_KIND.server,
  attributes: { "http.request.method": "POST", "http.route": route },
});

const message = (queue: string, operation: "process" | "send"): Operation => ({
  name: `${operation} ${queue}`,
  kind: operation === "send" ? SPAN_KIND.producer : SPAN_KIND.consumer,
  attributes: { "messaging.system": "rabbitmq", "messaging.destination.name": queue },
});

const query = (name: string, text: string): Operation => ({
  name,
  kind: SPAN_KIND.client,
  attributes: { "db.system.name": "postgresql", "db.query.text": text, "server.address": "postgres.internal" },
});

const call = (method: string, host: string, path: string): Operation => ({
  name: method,
  kind: SPAN_KIND.client,
  attributes: { "http.request.method": method, "server.address": host, "url.full": `https://${host}${path}` },
});

/** What starts each agent. */
const ENTRIES: Record<string, Operation> = {
  support: request("/api/chat"),
  inbox: request("/api/inbox/triage"),
  research: request("/api/research"),
  invoices: message("invoices", "process"),
  "code-review": request("/webhooks/pull-request"),
};

/** What each tool does, in order, with each operation's share of the tool's time. */
const TOOL_OPERATIONS: Record<string, [share: number, operation: Operation][]> = {
  lookup_order: [
    [0.15, query("SELECT orders", "SELECT id, status, address FROM orders WHERE id = $1")],
    [0.75, query("SELECT order_items", "SELECT * FROM order_items WHERE lower(order_id) = lower($1)")],
  ],
  track_parcel: [[0.97, call("GET", "api.carrier.example", "/v2/tracking")]],
  refund: [
    [0.85, call("POST", "payments.example", "/v1/refunds")],
    [0.05, message("refunds", "send")],
  ],
  update_address: [[0.8, query("UPDATE orders", "UPDATE orders SET address = $1 WHERE id = $2")]],
  get_purchase_order: [[0.9, call("GET", "erp.internal", "/purchase-orders")]],
  book_invoice: [[0.85, query("INSERT ledger_entries", "INSERT INTO ledger_entries (number, amount) VALUES ($1, $2)")]],
};

/** A tool that fails sooner than this has rejected its arguments, and has called nothing. */
const SHORTEST_CALL_NS = 20_000_000;
const REQUEST_OVERHEAD_NS = 1_500_000n;
const SCOPE = { name: "runlight-demo-services", version: "" };

export function addServiceSpans(spans: SpanRecord[], script: Script): void {
  // Its own generator leaves the numbers that decide the run as they are.
  const random = new Random(Number.parseInt(spans[0]?.traceId.slice(0, 8) ?? "0", 16));
  const spanOf = (near: SpanRecord, { name, kind, attributes }: Operation, more: object): SpanRecord => ({
    ...near,
    ...{ spanId: random.hex(16), name, kind, scope: SCOPE, statusCode: STATUS.unset, statusMessage: "", events: [] },
    attributes: Attributes.of({ ...attributes, ...more }),
  });

  for (const tool of spans.filter(({ name }) => name.startsWith("execute_tool "))) {
    const total = Number(tool.endNs - tool.startNs);
    if (total < SHORTEST_CALL_NS) continue;
    const hasFailed = tool.statusCode === STATUS.error;
    let startNs = tool.startNs + BigInt(Math.round(total * 0.01));
    for (const [share, operation] of TOOL_OPERATIONS[tool.attributes.text(GEN_AI.toolName) ?? ""] ?? []) {
      const endNs = startNs + BigInt(Math.round(total * share));
      const isAnswered = !hasFailed && "url.full" in operation.attributes;
      const span = spanOf(tool, operation, { "http.response.status_code": isAnswered ? 200 : undefined });
      spans.push({ ...span, parentSpanId: tool.spanId, startNs, endNs, statusCode: tool.statusCode });
      if (hasFailed) break;
      startNs = endNs;
    }
  }

  const agent = spans.find(({ parentSpanId }) => parentSpanId === "");
  const entry = ENTRIES[script.agent.name];
  if (!agent || !entry || script.trial) return;
  const above = spanOf(agent, entry, tenantAttributes(tenantOf(script)));
  agent.parentSpanId = above.spanId;
  spans.push({ ...above, startNs: agent.startNs - REQUEST_OVERHEAD_NS });
}
