/** Something that the user can put right. The message is one line that says how; no stack is shown. */
export class UserError extends Error {}

/** An error's message, also where Node leaves it empty or hides the cause below it. */
export function errorMessage(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return errorMessage(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  return error.message === "fetch failed" && error.cause ? errorMessage(error.cause) : error.message;
}
