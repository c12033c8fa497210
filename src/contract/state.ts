export type DifferenceKind = "missing_effect" | "wrong_value" | "extra_effect";

/** One field that a state check found wrong. A value is left out where the field is absent or content is off. */
export interface Difference {
  path: string;
  kind: DifferenceKind;
  before?: unknown;
  expected?: unknown;
  after?: unknown;
}

export interface States {
  before: unknown;
  after: unknown;
  expected: unknown;
  /** A bare name such as `updatedAt` matches at any depth; a path such as `orders.*.note` starts at the top. */
  ignore?: readonly string[];
}

type Container = Record<string, unknown>;
type IsIgnored = (path: string[]) => boolean;

const MAX_DEPTH = 200;

/**
 * Lists the fields in which `after` differs from `expected`. `before` decides the kind of each difference. A path joins
 * keys and array positions with dots, and `""` is the whole state.
 *
 *     compareStates({ before: { paid: false }, after: { paid: false }, expected: { paid: true } })
 *     // [{ path: "paid", kind: "missing_effect", before: false, expected: true, after: false }]
 */
export function compareStates({ before, after, expected, ignore = [] }: States): Difference[] {
  return [...differences([], toJsonValue(before), toJsonValue(expected), toJsonValue(after), ignoring(ignore))];
}

function* differences(
  path: string[],
  before: unknown,
  expected: unknown,
  after: unknown,
  isIgnored: IsIgnored,
): Generator<Difference> {
  if (Object.is(expected, after) || expected === after || isIgnored(path)) return;
  if (isContainer(expected) && isContainer(after) && Array.isArray(expected) === Array.isArray(after)) {
    for (const key of new Set([...Object.keys(expected), ...Object.keys(after)])) {
      yield* differences([...path, key], field(before, key), field(expected, key), field(after, key), isIgnored);
    }
    return;
  }
  const isAsBefore = (value: unknown) => differences(path, before, before, value, isIgnored).next().done;
  yield {
    path: path.join("."),
    kind: isAsBefore(expected) ? "extra_effect" : isAsBefore(after) ? "missing_effect" : "wrong_value",
    ...(before !== undefined && { before }),
    ...(expected !== undefined && { expected }),
    ...(after !== undefined && { after }),
  };
}

function ignoring(patterns: readonly string[]): IsIgnored {
  const split = patterns.map((pattern) => pattern.split("."));
  return (path) =>
    patterns.some((pattern) => pattern === path.at(-1)) ||
    split.some((parts) => parts.length === path.length && parts.every((part, i) => part === "*" || part === path[i]));
}

const isContainer = (value: unknown): value is Container => typeof value === "object" && value !== null;

const field = (value: unknown, key: string): unknown =>
  isContainer(value) && Object.hasOwn(value, key) ? value[key] : undefined;

/** Turns what database drivers return (dates, big integers, bytes, maps, sets, model classes) into JSON values. */
function toJsonValue(value: unknown, ancestors: unknown[] = []): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === "function" || typeof value === "symbol") return undefined;
  if (!isContainer(value)) return value;
  if (ancestors.includes(value)) return "[circular]";
  if (ancestors.length >= MAX_DEPTH) throw new RangeError(`A state is nested more than ${MAX_DEPTH} levels deep`);
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");

  const inner = (child: unknown) => toJsonValue(child, [...ancestors, value]);
  if (typeof value.toJSON === "function") return inner(value.toJSON());
  if (Array.isArray(value)) return value.map(inner);
  if (value instanceof Set) return [...value].map(inner).sort(byJson);
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.map(([key, child]) => [String(key), inner(child)]));
}

const byJson = (a: unknown, b: unknown): number => (`${JSON.stringify(a)}` < `${JSON.stringify(b)}` ? -1 : 1);
