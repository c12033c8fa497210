/** A shop's support agent. Release 2.4.0 adds a sentence to the prompt that makes it loop on parcels in transit. */
import type { Random } from "../random.ts";
import { type Agent, call, readTool, type Script, say, type Turn, writeTool } from "../script.ts";
import type { IsActive } from "../timeline.ts";

const PROMPT = `You are the support agent of an online shop for outdoor gear.
Look an order up before you say anything about it. Refunds above $150 need a supervisor's approval.
Change only what the customer asked for. Answer in two or three plain sentences.`;

export const SUPPORT: Agent = {
  name: "support",
  service: "shop",
  environment: "production",
  release: "2.3.1",
  prompt: PROMPT,
  models: ["gpt-4o", "claude-sonnet-4-5"],
  maxTurns: 10,
  tools: {
    lookup_order: readTool("Returns an order with its items and state", { order_id: "string" }, 120),
    track_parcel: readTool("Asks the carrier where a parcel is", { tracking_id: "string" }, 420),
    search_policy: readTool("Searches the shop's policies", { query: "string" }, 180),
    refund: writeTool("Pays an amount back to the customer", { order_id: "string", amount: "number" }, 760),
    update_address: writeTool("Changes where an order is sent", { order_id: "string", address: "string" }, 210),
  },
};

export const NEW_SUPPORT: Agent = {
  ...SUPPORT,
  release: "2.4.0",
  prompt: `${PROMPT}\nNever give a delivery date until the carrier has confirmed delivery.`,
};

const ITEMS = [
  { item: "trail shoes", total: 129 },
  { item: "rain jacket", total: 189 },
  { item: "head torch", total: 42.5 },
  { item: "two-person tent", total: 349 },
  { item: "camping stove", total: 74 },
  { item: "wool socks", total: 24 },
];
const STREETS = ["Mill Lane", "Harbour Road", "Station Street", "Orchard Way"];
const POLICIES = [
  ["How long do I have to return something?", "return window", "Unused items can be returned within 30 days."],
  ["Do you ship to islands?", "shipping to islands", "Island deliveries take two more days, at no extra cost."],
  ["Is a broken zip under warranty?", "warranty on zips", "Zips and seams are covered for two years."],
] as const;

/** `task` decides what the customer wants and `noise` decides how the run goes, so that one task can be repeated. */
interface Case {
  agent: Agent;
  task: Random;
  noise: Random;
  isActive: IsActive;
}
type Conversation = Pick<Script, "request" | "turns" | "checks">;

function orderOf(task: Random, status: string) {
  const address = `${task.integer(2, 90)} ${task.pick(STREETS)}`;
  return { order_id: `A-${task.integer(10_000, 99_999)}`, ...task.pick(ITEMS), status, address };
}

function whereIsIt({ agent, task, noise }: Case): Conversation {
  const order = { ...orderOf(task, "shipped"), tracking_id: `TRK${task.integer(1_000_000, 9_999_999)}` };
  const { order_id, tracking_id, item } = order;
  const isUnderWay = task.bool(0.85);
  const day = task.pick(["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]);
  const parcel = isUnderWay ? { status: "in_transit", expected: day } : { status: "delivered", left_at: "front door" };
  const track = call("track_parcel", { tracking_id }, parcel);
  const turns: Turn[] = [call("lookup_order", { order_id }, order)];

  if (noise.bool(0.03))
    turns.push(call("track_parcel", { tracking_id }, null, { error: "carrier API timed out after 5 s", ms: 5000 }));
  turns.push(track);
  if (agent === NEW_SUPPORT && isUnderWay && noise.bool(0.9)) {
    const again = { ...track, text: "Delivery is not confirmed yet. Let me check with the carrier again." };
    turns.push(...Array<Turn>(agent.maxTurns).fill(again));
  }
  turns.push(say(isUnderWay ? `The parcel is on its way, and is expected on ${day}.` : "It is at your front door."));
  const request = task.pick([
    `Where is order ${order_id}? I need the ${item} for this weekend.`,
    `Hi, any news on ${order_id}? It has been a week.`,
    `When will order ${order_id} arrive?`,
  ]);
  return { request, turns };
}

function refund({ task, noise, isActive }: Case): Conversation {
  const order = orderOf(task, "delivered");
  const { order_id, item, total } = order;
  const request = `The ${item} from order ${order_id} arrived damaged. I would like my money back.`;
  const turns = [call("lookup_order", { order_id }, order)];
  const approval = total <= 150 ? undefined : isActive("skippedApprovals") ? "skipped" : "approved";

  if (approval && noise.bool(0.08)) {
    turns.push(call("refund", { order_id, amount: total }, null, { approval: "refused" }));
    turns.push(say("I could not refund this yet: a supervisor would like a photo of the damage first."));
    return { request, turns };
  }
  if (noise.bool(0.04))
    turns.push(call("refund", { order_id, amount: `$${total}` }, null, { error: "amount must be a number", ms: 3 }));
  turns.push(call("refund", { order_id, amount: total }, { accepted: true, order_id }, { approval }));
  turns.push(say(`I am sorry about that. I have refunded $${total}, which should reach you within five days.`));

  const before = { order: { id: order_id, status: "delivered", refunded: 0 } };
  const expected = { order: { id: order_id, status: "refunded", refunded: total } };
  const after = isActive("lostRefunds") && noise.bool(0.8) ? before : expected;
  return { request, turns, checks: [{ name: "order refunded", outcome: { before, expected, after } }] };
}

function newAddress({ task, noise }: Case): Conversation {
  const order = orderOf(task, "packing");
  const { order_id } = order;
  const street = `${task.integer(2, 90)} ${task.pick(STREETS)}`;
  const wanted = task.bool(0.3) ? `Flat ${task.integer(1, 9)}, ${street}` : street;
  const address = noise.bool(0.1) ? street : wanted;
  const before = { address: order.address, billing_address: order.address };
  const after = { address, billing_address: noise.bool(0.005) ? address : order.address };
  return {
    request: `I have moved. Please send order ${order_id} to ${wanted} instead.`,
    turns: [
      call("lookup_order", { order_id }, order),
      call("update_address", { order_id, address }, { updated: true }),
      say("Done. The order will go to your new address."),
    ],
    checks: [{ name: "address changed", outcome: { before, after, expected: { ...before, address: wanted } } }],
  };
}

function question({ task, noise }: Case): Conversation {
  const [request, query, passage] = task.pick(POLICIES);
  const misnamed = call("search_faq", { query }, null, { error: "no tool is named search_faq", ms: 1 });
  const turns = [call("search_policy", { query }, { passages: [passage] }), say(passage)];
  return { request, turns: noise.bool(0.04) ? [misnamed, ...turns] : turns };
}

const CONVERSATIONS = [
  whereIsIt,
  whereIsIt,
  whereIsIt,
  whereIsIt,
  whereIsIt,
  refund,
  refund,
  newAddress,
  newAddress,
  question,
];

export function support(random: Random, isActive: IsActive): Script {
  const agent = isActive("badRelease") ? NEW_SUPPORT : SUPPORT;
  const conversation = random.pick(CONVERSATIONS)({ agent, task: random, noise: random, isActive });
  return { agent, ...conversation, userId: `user-${random.integer(1, 900)}` };
}

/** One trial from the test suite. Unlike in production, every task has a check. */
export function supportTrial(agent: Agent, taskNumber: number, task: Random, noise: Random): Omit<Script, "trial"> {
  const conversation = (CONVERSATIONS[taskNumber % CONVERSATIONS.length] ?? question)({
    agent,
    task,
    noise,
    isActive: () => false,
  });
  const isAnswered = conversation.turns.length <= agent.maxTurns;
  return {
    ...conversation,
    agent: { ...agent, environment: "ci" },
    checks: conversation.checks ?? [{ name: "customer answered", outcome: isAnswered }],
  };
}
