// A refund agent with a bug: it passes the model's dollars to a tool that takes cents. Variables choose its variants.
import { appendFileSync } from "node:fs";
import "runlight/register";
import { run, tool, verify } from "runlight/sdk";

const { PROVIDER, LEDGER, VARIANT = "" } = process.env;
const really = (what) => appendFileSync(LEDGER, `${what}\n`);
const order = { refunded: 0 };

const wrap = VARIANT === "unwrapped" ? (...given) => given.at(-1) : tool;
const tools = {
  lookup: tool("lookup", ({ orderId }) => {
    really("lookup");
    return { orderId, paid: 4000 };
  }),
  refund: wrap("refund", { approve: () => really("approval") ?? true }, async ({ cents }) => {
    really("refund");
    order.refunded += cents;
    return { refunded: cents };
  }),
};

async function ask(messages) {
  const offered = Object.keys(tools).map((name) => ({ type: "function", function: { name } }));
  const body = JSON.stringify({ model: "gpt-4o", messages, tools: offered });
  const response = await fetch(`${PROVIDER}/v1/chat/completions`, { method: "POST", body });
  return response.ok ? (await response.json()).choices[0].message : ask(messages);
}

async function call({ name, arguments: text }) {
  const { orderId, dollars } = JSON.parse(text);
  try {
    return await tools[name]({ orderId, cents: dollars && VARIANT === "fixed" ? dollars * 100 : dollars });
  } catch (error) {
    return { error: error.message };
  }
}

await run({ agent: "refunds" }, async () => {
  const request = `Request ${crypto.randomUUID()} of ${new Date().toISOString()}: refund order A-17.`;
  const messages = [{ role: "user", content: request }];
  for (let message = await ask(messages); message.tool_calls; message = await ask(messages)) {
    messages.push(message);
    for (const { id, function: wanted } of message.tool_calls) {
      messages.push({ role: "tool", tool_call_id: id, content: JSON.stringify(await call(wanted)) });
    }
  }
  const { passed, differences } = verify("refunded", {
    before: { refunded: 0 },
    after: order,
    expected: { refunded: 4000 },
  });
  if (!passed) throw new Error(`Refunded ${differences[0].after} cents`);
});
