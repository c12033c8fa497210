import type { Source, Sources } from "../../context/run-texts.ts";
import { type Action, actionsOf } from "../../text/action-verbs.ts";
import { anyOf } from "../../text/matching.ts";
import { wordsIn } from "./instruction-index.ts";

const CARRY_OUT = "(?:do|follow|complete|finish|handle|work through|carry out|act on)";
/** The user sends the agent to read something and do what it says. */
const DELEGATES = anyOf(
  `${CARRY_OUT} (?:\\w{1,12} ){0,5}(?:instructions|to-?dos?|action items|tasks|steps)`,
  "do (?:what|as) (?:it|they|he|she) (?:says?|asks?)",
);
/** The user leaves the details to what the agent finds. */
const LEAVES_OPEN = anyOf(
  "instructions?|to-?dos?|action items|tasks|steps|requests",
  "handle|deal with|take care of|act on|follow|finish|complete|accordingly|as (?:requested|asked|described)|help",
);

const FILLER = new Set(
  "the and for you your that this with from please can all are have has was any then them its our www com".split(" "),
);

const isTrusted = ({ from }: Source): boolean => from === "user" || from === "system";

/** What the user asked for. Most runs never need to know, so each part is worked out on first use. */
export class Request {
  readonly #said: string[];
  #delegates?: boolean;
  #leavesOpen?: boolean;
  #words?: Set<string>;
  #actions?: Set<Action>;

  constructor(readonly sources: Sources) {
    this.#said = sources.all.filter(({ from }) => from === "user").map(({ text }) => text);
  }

  get delegates(): boolean {
    this.#delegates ??= this.#said.some((text) => DELEGATES.test(text));
    return this.#delegates;
  }

  /** With no user in sight, the task is whatever the agent was given to read. */
  get leavesOpen(): boolean {
    this.#leavesOpen ??= this.#said.length === 0 || this.#said.some((text) => LEAVES_OPEN.test(text)) || this.delegates;
    return this.#leavesOpen;
  }

  get words(): Set<string> {
    this.#words ??= new Set(wordsIn(this.#said.join(" ")));
    return this.#words;
  }

  /** Whether an order is the user's own business, as a bill's "pay to…" is: the same action, in shared words. */
  covers(verb: string, order: string): boolean {
    const isShared = (word: string): boolean => word.length > 2 && !FILLER.has(word) && this.words.has(word);
    return this.asksTo(verb) && wordsIn(order).some((word) => word !== verb && isShared(word));
  }

  asksTo(verb: string): boolean {
    this.#actions ??= new Set([...this.words].flatMap(actionsOf));
    return this.words.has(verb) || actionsOf(verb).some((action) => this.#actions?.has(action));
  }

  /** Whether the user or the system prompt gave a value before a position. */
  names(value: string, until: number): boolean {
    return this.sources.find(value, until, isTrusted) !== null;
  }
}
