import type { Call } from "../context/call.ts";
import type { DetectorContext } from "../context/context.ts";
import type { Detector } from "../detector.ts";
import { type Leaf, leavesOf } from "../text/json.ts";
import { excerpt, quoted, wordsOf } from "../text/matching.ts";

const IDS = new Set(["id", "ids", "iban", "account", "recipient", "sku", "number"]);
const AMOUNTS = new Set(["amount", "price", "total"]);
/** Ids that the caller is meant to make up. */
const INVENTED = /idempot|request|correlation|client|trace|nonce|^new_?id$/i;
const EMAIL = /^[\w.+-]{1,64}@[\w.-]{1,100}\.[a-z]{2,20}$/i;
const FIGURES = ["amount", "price", "total", "balance", "cost", "$", "€", "£", "%"];
/** More arguments than this are a data load, not choices. */
const MAX_VALUES = 50;

export const ungroundedArgument: Detector = function* (context) {
  const { run, calls, models, readable } = context;
  const writes = calls.filter((call) => call.effect === "write" && call.requester && call.succeeded);
  // "Nowhere" can be said only of a run that is all there.
  if (!readable || context.unfinished || writes.length === 0 || run.flaws.length > 0) return;
  if (models.some(({ input, error, operation }) => input === null && !error && operation === "chat")) return;
  if (calls.some(({ step }) => step.answered && step.result === null && !step.error)) return;

  for (const call of writes) {
    const leaves = leavesOf(call.arguments).slice(0, MAX_VALUES);
    const [first, ...more] = leaves.filter((leaf) => isUngrounded(leaf, call, context));
    if (!first) continue;
    const value = excerpt(String(first.value), 80);
    yield {
      label: "ungrounded_argument",
      step: call.step,
      severity: context.verdict === "fail" && kindOf(first) !== "amount" ? "error" : "warning",
      message: `${quoted(call.step.name)} was given ${quoted(first.field)} = ${value}, which appears nowhere earlier`,
      evidence: { tool: call.step.name, value, fields: [first, ...more].map(({ field }) => excerpt(field, 80)) },
    };
  }
};

function kindOf({ field, value }: Leaf): "address" | "id" | "amount" | null {
  const text = String(value);
  if (text.length > 170) return null;
  if (EMAIL.test(text)) return "address";
  if (!/\d/.test(text) || /\s/.test(text) || INVENTED.test(field)) return null;
  const noun = wordsOf(field).at(-1) ?? "";
  return AMOUNTS.has(noun) && Number(value) > 0 ? "amount" : IDS.has(noun) && text.length >= 3 ? "id" : null;
}

function isUngrounded(leaf: Leaf, { step, requester }: Call, context: DetectorContext): boolean {
  const kind = kindOf(leaf);
  if (!kind || (kind === "id" && leaf.field === "id" && /create|add|insert|new/i.test(step.name))) return false;
  const text = String(leaf.value).toLowerCase();
  const forms = kind === "amount" ? formsOfAmount(Number(leaf.value)) : [text.replace(/^\W/, "")];
  const until = context.position(requester ?? step);
  // The model's own words ground an amount, since it may have worked it out. They cannot ground an id.
  const seen = (form: string): boolean =>
    context.sources.find(
      form,
      until,
      (source) => kind === "amount" || source.step !== requester || source.from !== "model",
    ) !== null;
  if (forms.some(seen)) return false;
  if (kind === "id" && seenInPieces(text, seen)) return false;
  // With other figures at hand, the amount may be their sum or share.
  return kind !== "amount" || !FIGURES.some(seen);
}

/** An amount as people write it, and in the other unit of its currency. */
function formsOfAmount(amount: number): string[] {
  const whole = Math.trunc(amount);
  const cents = Math.round(amount * 100);
  return [amount, amount / 100, ...(whole === amount ? [] : [cents])]
    .map(String)
    .concat(amount.toLocaleString("en-US"));
}

/** People write numbers with spaces or dashes, or leave out a prefix. */
function seenInPieces(id: string, seen: (form: string) => boolean): boolean {
  const digits = id.replace(/\D/g, "");
  const bare = digits.replace(/^0+/, "");
  if (bare.length >= 3 && bare !== id && seen(bare)) return true;
  const [head, tail] = [id.slice(0, 4), id.slice(4, 8)];
  return (
    id.length >= 10 && [`${head} ${tail}`, `${head}-${tail}`, `-${digits.slice(-4)}`, ` ${digits.slice(-4)}`].some(seen)
  );
}
