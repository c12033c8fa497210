import { z } from "zod";

const MOST_ISSUES = 5;

/** One line that names each wrong key. */
export function validationMessage({ issues }: z.ZodError): string {
  const lines = issues.map(({ path, message }) =>
    path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message,
  );
  const more = lines.length > MOST_ISSUES ? [`and ${lines.length - MOST_ISSUES} more`] : [];
  return [...lines.slice(0, MOST_ISSUES), ...more].join("; ");
}
