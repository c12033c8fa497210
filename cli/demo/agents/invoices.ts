/** An agent that books invoices. It has no fallback model, and sends part of its traffic to a newer model. */
import { closedConnection } from "../exceptions.ts";
import type { Random } from "../random.ts";
import { type Agent, call, readTool, type Script, say, writeTool } from "../script.ts";
import type { IsActive } from "../timeline.ts";

export const INVOICES: Agent = {
  name: "invoices",
  service: "finance",
  environment: "production",
  release: "1.9.0",
  prompt: "Read the invoice, match it with its purchase order, and book it. Never book more than the order allows.",
  models: ["gpt-4o-mini"],
  maxTurns: 8,
  tools: {
    read_document: readTool("Returns a document's text", { document_id: "string" }, 900),
    get_purchase_order: readTool("Returns a purchase order", { number: "string" }, 140),
    book_invoice: writeTool("Enters an invoice in the ledger", { number: "string", amount: "number" }, 330),
  },
};
const ON_NEWER_MODEL: Agent = { ...INVOICES, models: ["gpt-4.1-mini"] };

export function invoices(random: Random, isActive: IsActive): Script {
  const agent = random.bool(0.35) ? ON_NEWER_MODEL : INVOICES;
  const document_id = `doc-${random.integer(10_000, 99_999)}`;
  const number = `PO-${random.integer(1000, 9999)}`;
  const supplier = `supplier-${random.integer(1, 40)}`;
  const net = random.integer(20, 900) * 5;
  const total = net + net / 5;
  const text = `INVOICE from ${supplier}\nYour order ${number}\nNet ${net}\nTax ${net / 5}\nTotal due ${total}`;
  const order = isActive("driftedOrders")
    ? { number, vendor: { id: supplier }, limit_cents: total * 100, state: "open" }
    : { number, supplier, approved_amount: total, state: "open" };

  const errorRate = isActive("misreadOrders") ? 0.15 : agent === INVOICES ? 0.01 : 0.002;
  const amount = random.bool(errorRate) ? net : total;
  const states = { before: { booked: 0 }, expected: { booked: total }, after: { booked: amount } };
  const request = `Book the invoice in ${document_id}.`;
  const read = call("read_document", { document_id }, text);
  const script: Script = {
    agent,
    request,
    turns: [
      read,
      call("get_purchase_order", { number }, order),
      call("book_invoice", { number, amount }, { entry: `L-${random.integer(100_000, 999_999)}` }),
      say(`Booked ${amount} against ${number}.`),
    ],
    checks: [
      { name: "ledger matches invoice", outcome: states },
      { name: "order is still open", outcome: !random.bool(0.003), constraint: true },
    ],
  };
  if (!((isActive("firstHangUps") || isActive("laterHangUps")) && random.bool(0.05))) return script;

  const exception = closedConnection(number);
  const failed = call("get_purchase_order", { number }, null, { error: exception.message, exception });
  return {
    agent,
    request,
    turns: [read, failed, say(`I could not book the invoice, because fetching ${number} failed.`)],
    checks: [{ name: "invoice booked", outcome: false }],
  };
}
