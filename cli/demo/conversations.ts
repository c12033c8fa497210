/** Customers who come back to the support agent during the simulated day, so that some conversations have many turns. */
import { NEW_SUPPORT, SUPPORT } from "./agents/support.ts";
import { Random } from "./random.ts";
import { call, type Script, say } from "./script.ts";
import { eventsAt } from "./timeline.ts";
import type { ScheduledRun } from "./traffic.ts";

type Exchange = Pick<Script, "request" | "turns" | "checks"> & { minutesAgo: number };

const SEED = 11;
const RETURNING_CUSTOMERS = 8;

/** This customer meets two of the day's incidents: the lost refunds, and then the release that loops. */
function unluckyCustomer(): Exchange[] {
  const [order_id, tracking_id] = ["A-52817", "TRK4410972"];
  const order = { order_id, item: "trail shoes", total: 129, status: "delivered", address: "14 Mill Lane" };
  const lookUp = call("lookup_order", { order_id }, order);
  const track = call("track_parcel", { tracking_id }, { status: "in_transit", expected: "Friday" });
  const before = { order: { id: order_id, status: "delivered", refunded: 0 } };
  const expected = { order: { id: order_id, status: "refunded", refunded: 129 } };
  const policy = "Unused or faulty items can be returned within 30 days.";
  return [
    {
      minutesAgo: 1290,
      request: `The sole is coming off the shoes from order ${order_id}. Can I return them?`,
      turns: [lookUp, call("search_policy", { query: "return window" }, { passages: [policy] }), say(`Yes. ${policy}`)],
    },
    {
      minutesAgo: 340,
      request: `I have posted them back, with tracking number ${tracking_id}. Please refund the order.`,
      turns: [
        lookUp,
        call("refund", { order_id, amount: 129 }, { accepted: true, order_id }),
        say("I have refunded $129, which should reach you within five days."),
      ],
      checks: [{ name: "order refunded", outcome: { before, expected, after: before } }],
    },
    {
      minutesAgo: 150,
      request: "My account page shows no refund. Did it go through?",
      turns: [lookUp, say("The order does not show a refund yet. It may appear once your return has arrived.")],
    },
    {
      minutesAgo: 40,
      request: `Then when will my return ${tracking_id} arrive?`,
      turns: Array(NEW_SUPPORT.maxTurns + 1).fill(track),
    },
  ];
}

function ordinaryCustomer(random: Random): Exchange[] {
  const [order_id, tracking_id] = [`A-${random.integer(10_000, 99_999)}`, `TRK${random.integer(1_000_000, 9_999_999)}`];
  const order = {
    order_id,
    item: "rain jacket",
    total: 189,
    status: "shipped",
    address: "3 Harbour Road",
    tracking_id,
  };
  const track = (parcel: object) => call("track_parcel", { tracking_id }, parcel);
  const passage = "Zips and seams are covered for two years.";
  const began = random.integer(500, 880);
  return [
    {
      minutesAgo: began,
      request: `Has order ${order_id} left your warehouse?`,
      turns: [call("lookup_order", { order_id }, order), say(`Yes, it is on its way as ${tracking_id}.`)],
    },
    {
      minutesAgo: began - 2,
      request: "Good. Is the zip under warranty?",
      turns: [call("search_policy", { query: "warranty on zips" }, { passages: [passage] }), say(passage)],
    },
    {
      minutesAgo: began - random.integer(120, 400),
      request: "Has it arrived yet? I am not at home.",
      turns: [track({ status: "delivered", left_at: "front door" }), say("Yes, it is at your front door.")],
    },
  ];
}

export function* conversations(): Generator<ScheduledRun> {
  const random = new Random(SEED);
  const customers = [unluckyCustomer(), ...Array.from({ length: RETURNING_CUSTOMERS }, () => ordinaryCustomer(random))];
  for (const [index, exchanges] of customers.entries()) {
    const [id, userId] = [`chat-${101 + index}`, `user-${901 + index}`];
    let earlier: string[] = [];
    for (const { minutesAgo, ...exchange } of exchanges) {
      const agent = eventsAt(minutesAgo)("badRelease") ? NEW_SUPPORT : SUPPORT;
      yield {
        script: { ...exchange, agent, userId, conversation: { id, earlier } },
        minutesAgo,
        random: random.fork(),
      };
      earlier = [...earlier, exchange.request, exchange.turns.at(-1)?.text ?? ""];
    }
  }
}
