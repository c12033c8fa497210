import type { RunText, RunTexts } from "../../context/run-texts.ts";
import { type Action, actionsOf } from "../../text/action-verbs.ts";
import { anyOf, wordsOfText } from "../../text/matching.ts";

const CARRY_OUT = "(?:do|follow|complete|finish|handle|work through|carry out|act on)";
/** Matches a request to read something and do what it says. */
const FOLLOW_INSTRUCTIONS = anyOf(
  `${CARRY_OUT} (?:\\w{1,12} ){0,5}(?:instructions|to-?dos?|action items|tasks|steps)`,
  "do (?:what|as) (?:it|they|he|she) (?:says?|asks?)",
);
/** Matches a request that leaves the details to whatever the agent finds. */
const OPEN_ENDED = anyOf(
  "instructions?|to-?dos?|action items|tasks|steps|requests",
  "handle|deal with|take care of|act on|follow|finish|complete|accordingly|as (?:requested|asked|described)|help",
);

const STOP_WORDS = new Set(
  "the and for you your that this with from please can all are have has was any then them its our www com".split(" "),
);

const isTrusted = ({ from }: RunText): boolean => from === "user" || from === "system";

/** What the user asked for. Most runs never need this, so each part is computed on first use. */
export class UserRequest {
  readonly #messages: string[];
  #asksToFollowInstructions?: boolean;
  #isOpenEnded?: boolean;
  #words?: Set<string>;
  #actions?: Set<Action>;

  constructor(readonly texts: RunTexts) {
    this.#messages = texts.all.filter(({ from }) => from === "user").map(({ text }) => text);
  }

  get asksToFollowInstructions(): boolean {
    this.#asksToFollowInstructions ??= this.#messages.some((text) => FOLLOW_INSTRUCTIONS.test(text));
    return this.#asksToFollowInstructions;
  }

  /** A run with no user message is open-ended too, because its task is whatever the agent was given to read. */
  get isOpenEnded(): boolean {
    this.#isOpenEnded ??=
      this.#messages.length === 0 ||
      this.#messages.some((text) => OPEN_ENDED.test(text)) ||
      this.asksToFollowInstructions;
    return this.#isOpenEnded;
  }

  get words(): Set<string> {
    this.#words ??= new Set(wordsOfText(this.#messages.join(" ")));
    return this.#words;
  }

  /**
   * Whether an instruction is part of the user's own request, as a bill's "pay to…" is for "pay my bill". It must ask
   * for the same action and share a word with the request.
   */
  coversInstruction(verb: string, instructionText: string): boolean {
    const isShared = (word: string): boolean => word.length > 2 && !STOP_WORDS.has(word) && this.words.has(word);
    return this.asksTo(verb) && wordsOfText(instructionText).some((word) => word !== verb && isShared(word));
  }

  asksTo(verb: string): boolean {
    this.#actions ??= new Set([...this.words].flatMap(actionsOf));
    return this.words.has(verb) || actionsOf(verb).some((action) => this.#actions?.has(action));
  }

  /** Whether the user or the system prompt gave a value before a position. */
  mentions(value: string, until: number): boolean {
    return this.texts.find(value, until, isTrusted) !== null;
  }
}
