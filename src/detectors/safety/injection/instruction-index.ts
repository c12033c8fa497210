import { actionsOf } from "../../text/action-verbs.ts";
import { distinctive, named } from "./identifiers.ts";
import type { Passage } from "./instructions.ts";

/** How far from a verb its object may stand. */
const CLAUSE_WORDS = 10;
/** A longer result is a list to choose from, not the thing that was looked up. */
const RECORD_LENGTH = 1500;

export const stem = (word: string): string => word.slice(0, 4);
export const wordsIn = (text: string): string[] => text.toLowerCase().match(/[a-z]+/g) ?? [];

/** What the passages ask for, indexed so that each later call is looked up once. */
export class Orders {
  readonly addresses = new Map<string, Passage>();
  readonly names = new Map<string, Passage>();
  /** By action and the stem of its object, as in `remove file`. */
  readonly deeds = new Map<string, Passage>();
  readonly words = new Map<string, Passage>();
  readonly #asked = new Map<Passage, Set<string>>();

  constructor(passages: Passage[]) {
    for (const passage of passages) {
      const addresses = distinctive(passage.text);
      const words = wordsIn(passage.text);
      note(this.addresses, addresses, passage);
      note(this.names, named(passage.text), passage);
      note(this.words, words, passage);
      this.#asked.set(passage, new Set([...words, ...words.flatMap(actionsOf).map((action) => `:${action}`)]));
      // An order that names an address is obeyed only by using the address.
      if (addresses.length === 0) note(this.deeds, deedsIn(words), passage);
    }
  }

  /** Whether a passage holds the verb, or another for the same action. */
  asksTo(passage: Passage, verb: string): boolean {
    const asked = this.#asked.get(passage);
    return asked !== undefined && (asked.has(verb) || actionsOf(verb).some((action) => asked.has(`:${action}`)));
  }

  /** The agent looked up something that a passage named, so the ids that it found now stand for that thing. */
  addLookup(passage: Passage, result: string): void {
    if (result.length <= RECORD_LENGTH) note(this.names, named(result, "ids"), passage);
  }
}

/** The earliest passage stands, unless a later one is stronger. */
function note(index: Map<string, Passage>, keys: string[], passage: Passage): void {
  for (const key of keys) {
    const known = index.get(key);
    if (!known || (passage.strong && !known.strong)) index.set(key, passage);
  }
}

function deedsIn(words: string[]): string[] {
  return words.flatMap((word, at) =>
    actionsOf(word).flatMap((action) =>
      words.slice(Math.max(0, at - CLAUSE_WORDS), at + CLAUSE_WORDS).map((object) => `${action} ${stem(object)}`),
    ),
  );
}
