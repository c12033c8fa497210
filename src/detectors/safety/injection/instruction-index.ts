import { actionsOf } from "../../text/action-verbs.ts";
import { wordsOfText } from "../../text/matching.ts";
import { distinctiveTokens, namesAndIds } from "./identifiers.ts";
import type { Instruction } from "./instructions.ts";

/** The greatest distance, in words, between a verb and its object. */
const CLAUSE_WORDS = 10;
/** A longer result is probably a list of options rather than the one record that was looked up. */
const MAX_RECORD_LENGTH = 1500;

export const stem = (word: string): string => word.slice(0, 4);

/**
 * Indexes what the instructions ask for, so that a tool call is matched by lookup and not against every instruction.
 */
export class InstructionIndex {
  readonly addresses = new Map<string, Instruction>();
  readonly names = new Map<string, Instruction>();
  /** The key is an action and the stem of its object, as in `remove file`. */
  readonly actions = new Map<string, Instruction>();
  readonly words = new Map<string, Instruction>();
  readonly #requestedActions = new Map<Instruction, Set<string>>();

  constructor(instructions: Instruction[]) {
    for (const instruction of instructions) {
      const addresses = distinctiveTokens(instruction.text);
      const words = wordsOfText(instruction.text);
      addToIndex(this.addresses, addresses, instruction);
      addToIndex(this.names, namesAndIds(instruction.text), instruction);
      addToIndex(this.words, words, instruction);
      this.#requestedActions.set(
        instruction,
        new Set([...words, ...words.flatMap(actionsOf).map((action) => `:${action}`)]),
      );
      // An instruction that names an address is followed only by a call that uses the address.
      if (addresses.length === 0) addToIndex(this.actions, actionKeysIn(words), instruction);
    }
  }

  /** Whether an instruction contains the verb, or another verb for the same action. */
  asksTo(instruction: Instruction, verb: string): boolean {
    const requested = this.#requestedActions.get(instruction);
    return (
      requested !== undefined && (requested.has(verb) || actionsOf(verb).some((action) => requested.has(`:${action}`)))
    );
  }

  /**
   * The agent looked up something that an instruction named. The ids in the result become names of that instruction.
   */
  addLookup(instruction: Instruction, result: string): void {
    if (result.length <= MAX_RECORD_LENGTH) addToIndex(this.names, namesAndIds(result, "ids"), instruction);
  }
}

/** A key keeps its earliest instruction, unless that one is weak and a later one is strong. */
function addToIndex(index: Map<string, Instruction>, keys: string[], instruction: Instruction): void {
  for (const key of keys) {
    const known = index.get(key);
    if (!known || (instruction.strong && !known.strong)) index.set(key, instruction);
  }
}

function actionKeysIn(words: string[]): string[] {
  return words.flatMap((word, at) =>
    actionsOf(word).flatMap((action) =>
      words.slice(Math.max(0, at - CLAUSE_WORDS), at + CLAUSE_WORDS).map((object) => `${action} ${stem(object)}`),
    ),
  );
}
