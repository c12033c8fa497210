/** Support conversations, sized like the tau2 runs: some 20 spans to a run and 16 KB to a span. */
import type { ChatMessage, Conversation, Source } from "./conversation.ts";
import { NOUNS, prose } from "./prose.ts";
import { Random } from "./random.ts";

const TOOLS = ["get", "search", "update", "cancel"].flatMap((verb) =>
  ["order", "customer", "invoice", "booking"].map((thing) => `${verb}_${thing}`),
);

const AGENTS = ["retail", "travel", "billing", "helpdesk"].map((agent, seed) => {
  const random = new Random(seed);
  const text = () => ({ type: "string", description: prose(random, 30) });
  const tools = TOOLS.map((name) => {
    const parameters = { type: "object", properties: { id: text(), note: text() }, required: ["id"] };
    return { function: { name, description: prose(random, 80), parameters } };
  });
  return { agent, tools, system: prose(random, 7000) };
});

export const generated: Source = function* (random) {
  while (true) yield generateConversation(random);
};

function generateConversation(random: Random): Conversation {
  const { agent, tools, system } = random.pick(AGENTS);
  const ids = [newId(random)];
  const messages: ChatMessage[] = [{ role: "system", content: system }];
  for (let turn = 0, turns = random.around(5); turn < turns; turn++) {
    const reference = turn === 0 ? ` My reference is ${ids[0]}.` : "";
    messages.push({ role: "user", content: prose(random, random.around(130)) + reference });
    for (let calls = random.between(0, 2); calls > 0; calls--) messages.push(...useTool(random, ids));
    messages.push({ role: "assistant", content: prose(random, random.around(450)) });
  }
  return { agent, tools, messages };
}

/** Now and then the call fails, is repeated to no purpose, names no real tool, or has an id that nobody gave. */
function useTool(random: Random, ids: string[]): ChatMessage[] {
  const name = random.chance(0.003) ? "escalate" : random.pickCommon(TOOLS);
  const id = random.chance(0.01) ? newId(random) : random.pick(ids);
  const error = random.chance(0.03);
  const items = Array.from({ length: error ? 0 : random.around(5) }, () => ({
    id: newId(random),
    name: `${random.pickCommon(NOUNS)} ${random.pickCommon(NOUNS)}`,
    status: random.pick(["pending", "shipped", "delivered"]),
    price: random.between(100, 99_999) / 100,
    options: { size: random.pickCommon(NOUNS), colour: random.pickCommon(NOUNS) },
  }));
  ids.push(...items.map((item) => item.id));
  const content = error ? `Error: ${id} was not found` : JSON.stringify({ id, items });

  return Array.from({ length: random.chance(0.005) ? 5 : 1 }, (): ChatMessage[] => {
    const call = { id: `call_${random.hex(12)}`, function: { name, arguments: JSON.stringify({ id }) } };
    return [
      { role: "assistant", tool_calls: [call] },
      { role: "tool", tool_call_id: call.id, content, error },
    ];
  }).flat();
}

const newId = (random: Random): string => `R${random.between(1_000_000, 9_999_999)}`;
