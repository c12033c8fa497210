import type { DetectorContext } from "../context/context.ts";
import type { ToolCallInfo } from "../context/tool-calls.ts";
import type { Detector } from "../detector.ts";
import { type Leaf, leavesOf } from "../text/json.ts";
import { wordsOfName } from "../text/matching.ts";
import { excerpt, quoted } from "../text/quote.ts";

const ID_FIELDS = new Set(["id", "ids", "iban", "account", "recipient", "sku", "number"]);
const AMOUNT_FIELDS = new Set(["amount", "price", "total"]);
/** Ids that the caller is supposed to generate. */
const GENERATED_ID = /idempot|request|correlation|client|trace|nonce|^new_?id$/i;
const EMAIL = /^[\w.+-]{1,64}@[\w.-]{1,100}\.[a-z]{2,20}$/i;
const AMOUNT_HINTS = ["amount", "price", "total", "balance", "cost", "$", "€", "£", "%"];
/** Only this many values of a call are checked. A call with more is a bulk upload. */
const MAX_VALUES = 50;

export const ungroundedArgument: Detector = function* (context) {
  const { run, toolCalls, modelCalls, hasText } = context;
  const writes = toolCalls.filter((call) => call.effect === "write" && call.requester && call.succeeded);
  // A value is known to appear nowhere only if all of the run's content was captured.
  if (!hasText || context.unfinished || writes.length === 0 || run.flaws.length > 0) return;
  if (modelCalls.some(({ input, error, operation }) => input === null && !error && operation === "chat")) return;
  if (toolCalls.some(({ step }) => step.answered && step.result === null && !step.error)) return;

  for (const call of writes) {
    const leaves = leavesOf(call.arguments).slice(0, MAX_VALUES);
    const [first, ...more] = leaves.filter((leaf) => isUngrounded(leaf, call, context));
    if (!first) continue;
    const value = excerpt(String(first.value), 80);
    yield {
      label: "ungrounded_argument",
      step: call.step,
      severity: context.verdict === "fail" && kindOf(first) !== "amount" ? "error" : "warning",
      message: `The tool ${quoted(call.step.name)} was called with ${quoted(first.field)} = ${value}, a value that appears nowhere earlier in the run`,
      evidence: { tool: call.step.name, value, fields: [first, ...more].map(({ field }) => excerpt(field, 80)) },
    };
  }
};

function kindOf({ field, value }: Leaf): "address" | "id" | "amount" | null {
  const text = String(value);
  if (text.length > 170) return null;
  if (EMAIL.test(text)) return "address";
  if (!/\d/.test(text) || /\s/.test(text) || GENERATED_ID.test(field)) return null;
  const noun = wordsOfName(field).at(-1) ?? "";
  return AMOUNT_FIELDS.has(noun) && Number(value) > 0
    ? "amount"
    : ID_FIELDS.has(noun) && text.length >= 3
      ? "id"
      : null;
}

function isUngrounded(leaf: Leaf, { step, requester }: ToolCallInfo, context: DetectorContext): boolean {
  const kind = kindOf(leaf);
  if (!kind || (kind === "id" && leaf.field === "id" && /create|add|insert|new/i.test(step.name))) return false;
  const text = String(leaf.value).toLowerCase();
  const forms = kind === "amount" ? formsOfAmount(Number(leaf.value)) : [text.replace(/^\W/, "")];
  const until = context.position(requester ?? step);
  // The text of the requesting reply can ground an amount, which the model may have calculated, but not an id.
  const seen = (form: string): boolean =>
    context.texts.find(
      form,
      until,
      (source) => kind === "amount" || source.step !== requester || source.from !== "model",
    ) !== null;
  if (forms.some(seen)) return false;
  if (kind === "id" && seenInAnotherFormat(text, seen)) return false;
  // If the run contains other amounts, this one may be their sum or a share of them.
  return kind !== "amount" || !AMOUNT_HINTS.some(seen);
}

/** The ways to write an amount, including in cents rather than whole units and the reverse. */
function formsOfAmount(amount: number): string[] {
  const whole = Math.trunc(amount);
  const cents = Math.round(amount * 100);
  return [amount, amount / 100, ...(whole === amount ? [] : [cents])]
    .map(String)
    .concat(amount.toLocaleString("en-US"));
}

/** People write numbers with spaces or dashes, or leave out a prefix. */
function seenInAnotherFormat(id: string, seen: (form: string) => boolean): boolean {
  const digits = id.replace(/\D/g, "");
  const bare = digits.replace(/^0+/, "");
  if (bare.length >= 3 && bare !== id && seen(bare)) return true;
  const [head, tail] = [id.slice(0, 4), id.slice(4, 8)];
  return (
    id.length >= 10 && [`${head} ${tail}`, `${head}-${tail}`, `-${digits.slice(-4)}`, ` ${digits.slice(-4)}`].some(seen)
  );
}
