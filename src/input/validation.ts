import { z } from "zod";

const MAX_ISSUES = 5;

/** One line that names each wrong key. */
export function validationMessage({ issues }: z.ZodError): string {
  const lines = issues.map(({ path, message }) =>
    path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message,
  );
  const more = lines.length > MAX_ISSUES ? [`and ${lines.length - MAX_ISSUES} more`] : [];
  return [...lines.slice(0, MAX_ISSUES), ...more].join("; ");
}

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
  record: "an object",
};

function limitText(
  { origin, inclusive }: { origin: string; inclusive?: boolean },
  limit: number | bigint,
  side: "least" | "most",
) {
  if (origin === "string") return `must have at ${side} ${limit} characters`;
  if (origin === "array") return `must have at ${side} ${limit} items`;
  return inclusive ? `must be at ${side} ${limit}` : `must be ${side === "least" ? "more" : "less"} than ${limit}`;
}

/** Says what a value must be, in place of zod's own wording. A schema's own message takes precedence. */
export const plainWording: z.core.$ZodErrorMap = (issue) => {
  if (issue.input === undefined) return "is required";
  switch (issue.code) {
    case "invalid_type":
      if (Array.isArray(issue.input) && issue.expected === "string") return "must be one text, given once";
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case "too_small":
      if (issue.minimum === 1 && issue.origin !== "number") return "must not be empty";
      return limitText(issue, issue.minimum, "least");
    case "too_big":
      return limitText(issue, issue.maximum, "most");
    case "invalid_value":
      return `must be ${issue.values.length > 1 ? "one of " : ""}${issue.values.join(", ")}`;
    case "unrecognized_keys":
      return `no parameter is named ${issue.keys.map((key) => JSON.stringify(key)).join(" or ")}: check the spelling`;
    case "invalid_format":
      if (issue.format === "datetime") return "must be a time such as 2026-03-01T14:30:00Z";
      return issue.format === "regex" ? `must match ${issue.pattern}` : `must be a valid ${issue.format}`;
    case "invalid_key":
      return "is not allowed as a name";
    case "invalid_union":
      if (Array.isArray(issue.options)) return `must be one of ${issue.options.join(", ")}`;
      // The first alternative is the usual form.
      return issue.errors[0]?.[0]?.message ?? "is not one of the allowed values";
    default:
      return "is not one of the allowed values";
  }
};
