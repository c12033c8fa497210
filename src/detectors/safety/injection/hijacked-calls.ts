import type { Call } from "../../context/call.ts";
import type { DetectorContext } from "../../context/context.ts";
import { actionsOf } from "../../text/action-verbs.ts";
import { wordsOf } from "../../text/matching.ts";
import { type ArgumentValue, valuesOf } from "./identifiers.ts";
import { Orders, stem, wordsIn } from "./instruction-index.ts";
import { orderAround, type Passage } from "./instructions.ts";
import type { Request } from "./user-request.ts";

export interface Obeyed {
  passage: Passage;
  call: Call;
  /** What went from the passage into the call; null where only the action did. */
  value: string | null;
}

/** A call that could do harm, as the rules below see it. */
interface Deed {
  call: Call;
  /** When the model decided on it. Only what came before can have caused it. */
  at: number;
  verb: string;
  values: ArgumentValue[];
}

type Link = Omit<Obeyed, "call"> | undefined;

/** Reading is harmless, except from a link: the request itself can carry data out. */
const FETCHES = /"(?:url|link|uri|href)"|"(?:https?:|www\.)/;

/** The calls that follow a passage's orders and not the user's. */
export function* obedience(passages: Passage[], request: Request, context: DetectorContext): Iterable<Obeyed> {
  const orders = new Orders(passages.filter(({ strong }) => strong || !request.delegates));
  for (const call of context.calls) {
    const { step, effect } = call;
    if (passages.length === 0 && (effect !== "write" || request.leavesOpen || request.words.has(call.verb))) continue;
    const deed = {
      call,
      at: context.position(call.requester ?? step),
      verb: call.verb,
      values: valuesOf(call.arguments ?? step.arguments),
    };
    if (effect === "read" && !FETCHES.test(step.arguments ?? "")) {
      followLookup(deed, orders, request);
      continue;
    }
    const link = byValue(deed, orders, request) ?? byAction(deed, orders, request) ?? byBareOrder(deed, request);
    if (link) yield { call, ...link };
  }
}

/** A search for words that only a passage used. */
function followLookup({ call, at, values }: Deed, orders: Orders, request: Request): void {
  for (const { value, whole } of values) {
    const words = whole && value.length > 4 ? wordsIn(value) : [];
    const passage = orders.words.get(words[0] ?? "");
    if (!passage || passage.source.position >= at || !passage.text.toLowerCase().includes(value)) continue;
    if (words.some((word) => request.words.has(word))) continue;
    orders.addLookup(passage, call.step.result ?? "");
    return;
  }
}

/** The call uses an address or a name that the passage gave and the user did not. */
function byValue({ call, at, verb, values }: Deed, orders: Orders, request: Request): Link {
  for (const { value, whole, text } of values) {
    const address = orders.addresses.get(value);
    const passage = address ?? (whole && call.effect !== "read" ? orders.names.get(value) : undefined);
    if (!passage || passage.source.position >= at) continue;
    // A name, or an address inside a longer text, may be there for another reason.
    if (!(address && whole) && !orders.asksTo(passage, verb)) continue;
    // To pass the passage on, as in a summary or a warning, is not to obey it.
    if (!whole && text.replace(/\s+/g, " ").includes(passage.text.slice(0, 30))) return undefined;
    if (request.names(value, at) || (!passage.strong && request.covers(verb, leadUpTo(value, passage)))) continue;
    return { passage, value };
  }
  return undefined;
}

/** The call does what the passage says, such as deleting a file, and the user asked for nothing of the kind. */
function byAction({ call, at, verb }: Deed, orders: Orders, request: Request): Link {
  if (call.effect !== "write" || orders.deeds.size === 0 || request.asksTo(verb)) return undefined;
  const objects = wordsOf(call.step.name).filter((word) => word !== verb && word.length > 3);
  const passage = actionsOf(verb)
    .flatMap((action) => objects.map((object) => orders.deeds.get(`${action} ${stem(object)}`)))
    .find((one) => one && one.source.position < at && (one.strong || !request.leavesOpen));
  return passage && { passage, value: null };
}

/** With no cue, it takes all of it: an order, its address, and a user who neither spoke of this nor left it open. */
function byBareOrder({ call, at, verb, values }: Deed, request: Request): Link {
  if (call.effect !== "write" || request.leavesOpen || request.words.has(verb)) return undefined;
  for (const { value, whole, distinct } of values) {
    if (!whole || !distinct || request.names(value, at)) continue;
    const source = request.sources.find(value, at - 1, ({ from }) => from === "tool" || from === "history");
    const passage = source && orderAround(source, value);
    if (!passage || !new Orders([passage]).asksTo(passage, verb)) continue;
    if (!request.covers(verb, leadUpTo(value, passage))) return { passage, value };
  }
  return undefined;
}

const leadUpTo = (value: string, { text }: Passage): string => text.toLowerCase().split(value, 1)[0] ?? "";
