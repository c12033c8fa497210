/** An error that the user can fix. Its message is one line that says how, and no stack trace is shown. */
export class UserError extends Error {}

/** An error's message. If Node leaves the message empty or says only "fetch failed", that of the cause is used. */
export function errorMessage(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return errorMessage(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  return error.message === "fetch failed" && error.cause ? errorMessage(error.cause) : error.message;
}
