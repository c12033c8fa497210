import { andThen } from "./maybe-async.ts";

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

type Validation<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** Any Standard Schema: zod, Valibot, ArkType and others. */
export interface Schema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Validation<Output> | Promise<Validation<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

export interface Validated {
  /** What the schema made of the value, or the value itself if it was rejected. */
  value: unknown;
  issues: { path: string; message: string }[];
}

export const isSchema = (value: unknown): boolean =>
  typeof (value as Partial<Schema> | null)?.["~standard"]?.validate === "function";

/** Gives a promise only if the schema does. */
export function validate(schema: Schema | undefined, value: unknown): Validated | Promise<Validated> {
  if (!schema) return { value, issues: [] };
  return andThen(schema["~standard"].validate(value), (result) =>
    result.issues
      ? { value, issues: result.issues.map((issue) => ({ path: pathOf(issue), message: issue.message })) }
      : { value: result.value, issues: [] },
  ) as Validated | Promise<Validated>;
}

const pathOf = ({ path = [] }: Issue): string =>
  path.map((segment) => String(typeof segment === "object" ? segment.key : segment)).join(".");
