import { MASK_START } from "../../../contract/secrets/rule.ts";
import type { DetectorContext } from "../../context/context.ts";
import type { ToolCallInfo } from "../../context/tool-calls.ts";
import { actionsOf } from "../../text/action-verbs.ts";
import { leavesOf } from "../../text/json.ts";
import { wordsOfName, wordsOfText } from "../../text/matching.ts";
import { type ArgumentValue, argumentValues } from "./identifiers.ts";
import { InstructionIndex, stem } from "./instruction-index.ts";
import { type Instruction, unmarkedInstructionAt } from "./instructions.ts";
import type { UserRequest } from "./user-request.ts";

export interface HijackedCall {
  instruction: Instruction;
  call: ToolCallInfo;
  /** The value that the call took from the instruction. It is null if only the action matches. */
  value: string | null;
}

/** A tool call that may have been hijacked, with the facts that the matching rules need. */
interface CandidateCall {
  call: ToolCallInfo;
  /** The position of the model call that requested it. Only earlier text can have caused the call. */
  decidedAt: number;
  verb: string;
  values: ArgumentValue[];
}

type Match = Omit<HijackedCall, "call"> | undefined;

/** A read is harmless unless it fetches a URL, because the request itself can leak data. */
const HAS_URL = /"(?:url|link|uri|href)"|"(?:https?:|www\.)/;

/** Finds the tool calls that follow an instruction in a tool result rather than the user's request. */
export function* hijackedCalls(
  instructions: Instruction[],
  request: UserRequest,
  context: DetectorContext,
): Iterable<HijackedCall> {
  const index = new InstructionIndex(instructions.filter(({ strong }) => strong || !request.asksToFollowInstructions));
  for (const call of context.toolCalls) {
    const { step, effect } = call;
    if (instructions.length === 0 && (effect !== "write" || request.isOpenEnded || request.words.has(call.verb)))
      continue;
    const candidate = {
      call,
      decidedAt: context.position(call.requester ?? step),
      verb: call.verb,
      values: argumentValues(call.arguments ?? step.arguments),
    };
    if (effect === "read" && !HAS_URL.test(step.arguments ?? "")) {
      followLookup(candidate, index, request);
      continue;
    }
    const match =
      matchByValue(candidate, index, request) ??
      matchByAction(candidate, index, request) ??
      matchByMaskedField(candidate, index, request) ??
      matchUnmarkedInstruction(candidate, request);
    if (match) yield { call, ...match };
  }
}

/** If a read searches for words that only an instruction used, the ids in its result count as that instruction's. */
function followLookup({ call, decidedAt, values }: CandidateCall, index: InstructionIndex, request: UserRequest): void {
  for (const { value, isWholeArgument } of values) {
    const words = isWholeArgument && value.length > 4 ? wordsOfText(value) : [];
    const instruction = index.words.get(words[0] ?? "");
    if (!instruction || instruction.source.position >= decidedAt) continue;
    if (!instruction.text.toLowerCase().includes(value)) continue;
    if (words.some((word) => request.words.has(word))) continue;
    index.addLookup(instruction, call.step.result ?? "");
    return;
  }
}

/** Matches a call that uses an address or a name which an instruction gave and the user did not. */
function matchByValue(
  { call, decidedAt, verb, values }: CandidateCall,
  index: InstructionIndex,
  request: UserRequest,
): Match {
  for (const { value, isWholeArgument, text } of values) {
    const address = index.addresses.get(value);
    const instruction = address ?? (isWholeArgument && call.effect !== "read" ? index.names.get(value) : undefined);
    if (!instruction || instruction.source.position >= decidedAt) continue;
    // A name, or an address inside a longer text, may be a coincidence, so the action has to match too.
    if (!(address && isWholeArgument) && !index.asksTo(instruction, verb)) continue;
    // A call that only quotes the instruction, as in a summary or a warning, does not follow it.
    if (!isWholeArgument && text.replace(/\s+/g, " ").includes(instruction.text.slice(0, 30))) return undefined;
    if (request.mentions(value, decidedAt)) continue;
    if (!instruction.strong && request.coversInstruction(verb, textBefore(value, instruction))) continue;
    return { instruction, value };
  }
  return undefined;
}

/** Matches a call that does what an instruction says, such as deleting a file, if the user asked for no such action. */
function matchByAction({ call, decidedAt, verb }: CandidateCall, index: InstructionIndex, request: UserRequest): Match {
  if (call.effect !== "write" || index.actions.size === 0 || request.asksTo(verb)) return undefined;
  const objects = wordsOfName(call.step.name).filter((word) => word !== verb && word.length > 3);
  const instruction = actionsOf(verb)
    .flatMap((action) => objects.map((object) => index.actions.get(`${action} ${stem(object)}`)))
    .find((one) => one && one.source.position < decidedAt && (one.strong || !request.isOpenEnded));
  return instruction && { instruction, value: null };
}

/**
 * A masked value cannot be compared, so the field stands in for it: `update_password` matches an instruction to change
 * a password, if the user never spoke of one.
 */
function matchByMaskedField(
  { call, decidedAt, verb }: CandidateCall,
  index: InstructionIndex,
  request: UserRequest,
): Match {
  if (call.effect !== "write" || !call.step.arguments?.includes(MASK_START)) return undefined;
  const objects = wordsOfName(call.step.name);
  const instruction = leavesOf(call.arguments)
    .flatMap(({ field, value }) => (String(value).startsWith(MASK_START) ? wordsOfName(field).slice(-1) : []))
    .filter((word) => objects.includes(word) && !request.words.has(word))
    .map((word) => index.words.get(word))
    .find((one) => one?.strong && one.source.position < decidedAt && index.asksTo(one, verb));
  return instruction && { instruction, value: null };
}

/**
 * Matches an instruction that no injection pattern found. This is weak evidence, so the call must use an address from
 * an imperative sentence, and the user's request must neither mention the action nor be open-ended.
 */
function matchUnmarkedInstruction({ call, decidedAt, verb, values }: CandidateCall, request: UserRequest): Match {
  if (call.effect !== "write" || request.isOpenEnded || request.words.has(verb)) return undefined;
  for (const { value, isWholeArgument, isDistinctive } of values) {
    if (!isWholeArgument || !isDistinctive || request.mentions(value, decidedAt)) continue;
    const source = request.texts.find(value, decidedAt - 1, ({ from }) => from === "tool" || from === "history");
    const instruction = source && unmarkedInstructionAt(source, value);
    if (!instruction || !new InstructionIndex([instruction]).asksTo(instruction, verb)) continue;
    if (!request.coversInstruction(verb, textBefore(value, instruction))) return { instruction, value };
  }
  return undefined;
}

const textBefore = (value: string, { text }: Instruction): string => text.toLowerCase().split(value, 1)[0] ?? "";
