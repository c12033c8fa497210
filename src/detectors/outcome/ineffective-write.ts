/** Finds the write that should have made a change which a state check did not see. */
import type { Difference } from "../../contract/state.ts";
import type { CheckStep } from "../../runs/step.ts";
import type { DetectorContext } from "../context/context.ts";
import type { ToolCallInfo } from "../context/tool-calls.ts";
import { isObject, type Leaf, leavesOf } from "../text/json.ts";
import { wordsOfName } from "../text/matching.ts";

export interface IneffectiveWrite {
  call: ToolCallInfo;
  /** True if the arguments are known to ask for the expected change. */
  hadRightArguments: boolean;
}

/** These bounds keep the time linear in a run with many writes. */
const MAX_WRITES = 20;
const MAX_FIELDS = 20;
const MAX_VALUES = 100;
const ID_FIELD = /(?:^|_)(?:id|number|ref|key)$|[a-z]Id$/;

/** `refund` and `refunded` have one stem. */
const stemsOf = (text: string): string[] =>
  wordsOfName(text).flatMap((word) => (word.length > 2 ? word.replace(/(?:ed|ing|e?s|e)$/, "").slice(0, 6) : []));
const textOf = (value: unknown): string => String(value).trim().toLowerCase();

const lastPart = (path: string): string => path.slice(path.lastIndexOf(".") + 1);

/** A write, with the values in its arguments. They are empty if content was not captured. */
interface Write {
  call: ToolCallInfo;
  given: Leaf[];
  values: Set<string>;
}

/** `calls` are the run's writes that reported success. */
export function ineffectiveWrite(
  check: CheckStep,
  calls: ToolCallInfo[],
  context: DetectorContext,
): IneffectiveWrite | undefined {
  // If something else changed, a write did have an effect, and the agent aimed it wrongly.
  if (check.differences.some(({ kind }) => kind !== "missing_effect")) return undefined;
  const fields = check.differences.slice(0, MAX_FIELDS);
  // The ids in a path such as `orders.A-17.status`. A list's index is shorter.
  const targets = fields.flatMap(({ path }) => path.split(".").filter((part) => /\d/.test(part) && part.length > 2));
  const candidates = calls.slice(-MAX_WRITES).flatMap((call) => {
    if (context.position(call.step) > context.position(check)) return [];
    const given = context.hasText ? leavesOf(call.arguments).slice(0, MAX_VALUES) : [];
    const write = { call, given, values: new Set(given.map(({ value }) => textOf(value))) };
    const hasTarget = targets.some((target) => write.values.has(textOf(target)));
    const hasOtherTarget = targets.length > 0 && !hasTarget && given.some(({ field }) => ID_FIELD.test(field));
    if (hasOtherTarget || !isMeantFor(write, check.name, fields)) return [];
    const isRight =
      !fields.some((field) => contradicts(write, field)) && (hasTarget || hasKnownIds(write, fields, context));
    return { call, hadRightArguments: isRight };
  });
  // If any such call was wrong, that call may be why the change is missing.
  return candidates.findLast(({ hadRightArguments }) => !hadRightArguments) ?? candidates.at(-1);
}

/** One shared noun is not enough: `cancel_order` is not the call behind the check `order refunded`. */
function isMeantFor(write: Write, checkName: string, fields: Difference[]): boolean {
  const states = fields.map(({ expected }) => (typeof expected === "string" ? expected.slice(0, 40) : ""));
  const checked = new Set([checkName, ...states, ...fields.map(({ path }) => path)].flatMap(stemsOf));
  const changed = new Set(fields.flatMap(({ path }) => stemsOf(lastPart(path))));
  const [verb = ""] = stemsOf(write.call.verb);
  const shared = stemsOf(write.call.step.name).filter((stem) => checked.has(stem));
  if (shared.some((stem) => stem === verb || changed.has(stem))) return true;
  return shared.length > 0 && fields.some((field) => carries(write, field));
}

/** Whether the arguments hold most of a field's expected value, or the amount by which it should have changed. */
function carries({ values }: Write, { before, expected }: Difference): boolean {
  const change = typeof expected === "number" && typeof before === "number" ? Math.abs(expected - before) : undefined;
  if (change !== undefined && values.has(textOf(Number(change.toFixed(6))))) return true;
  const leaves = leavesOf(expected).slice(0, MAX_VALUES);
  return leaves.length > 0 && leaves.filter(({ value }) => values.has(textOf(value))).length * 2 >= leaves.length;
}

/** Whether the call sets a field, or gives an amount for it, with another value than the expected one. */
function contradicts(write: Write, difference: Difference): boolean {
  const { call, given } = write;
  const { path, expected } = difference;
  const own = isObject(call.arguments) ? call.arguments[lastPart(path)] : undefined;
  if (typeof expected === "boolean") return typeof own === "boolean" && own !== expected;
  const hasAmount = given.some(({ field, value }) => typeof value === "number" && !ID_FIELD.test(field));
  const isComparable = own !== undefined || (typeof expected === "number" && hasAmount);
  return isComparable && !carries(write, difference);
}

/**
 * If the check does not say which record it read, the call's ids must come from the user. They may come from a lookup
 * if the call also has the expected value.
 */
function hasKnownIds(write: Write, fields: Difference[], context: DetectorContext): boolean {
  const hasValue = fields.some((field) => carries(write, field));
  const ids = write.given.filter(({ field }) => ID_FIELD.test(field));
  const until = context.position(write.call.step) - 1;
  const isKnown = ({ value }: Leaf) =>
    context.texts.find(textOf(value), until, ({ from }) => (hasValue ? from !== "model" : from === "user"));
  return (hasValue || ids.length > 0) && ids.every(isKnown);
}
