import type { ErrorReport } from "../../src/contract/error-classes.ts";
import type { ErrorStack } from "./privacy/stack.ts";

/** The fields that the clients' errors have between them. */
interface Thrown {
  name?: unknown;
  message?: unknown;
  stack?: unknown;
  code?: unknown;
  status?: unknown;
  statusCode?: unknown;
  $metadata?: { httpStatusCode?: unknown };
  cause?: unknown;
  lastError?: unknown;
}

const MAX_CAUSES = 5;
const STEP_LIMIT_ERRORS = ["GraphRecursionError", "ModelCallLimitMiddlewareError", "ToolCallLimitExceededError"];

/** Describes whatever was thrown, with its causes: wrappers such as "fetch failed" say little by themselves. */
export function errorReportOf(error: unknown): ErrorReport {
  const chain = causesOf(error);
  const code = chain.map((link) => link.code).findLast((value) => typeof value === "string");
  const status = chain
    .map((link) => link.status ?? link.statusCode ?? link.$metadata?.httpStatusCode)
    .findLast((value): value is number => typeof value === "number" && value >= 400 && value < 600);
  const messages: string[] = [];
  for (const { message } of chain) {
    if (typeof message === "string" && !messages.some((content) => content.includes(message))) messages.push(message);
  }
  return {
    type: [nameOf(chain[0]), code].filter(Boolean).join(" "),
    message: chain.length > 0 ? messages.join(": ") : String(error),
    status: status ?? null,
  };
}

/** The stacks of whatever was thrown and of its causes. A thrown value that is not an error has none. */
export const errorStacksOf = (error: unknown): ErrorStack[] =>
  causesOf(error).flatMap((link) => {
    const { message, stack } = link;
    return typeof stack === "string" ? { name: nameOf(link), message: String(message), stack } : [];
  });

export function isAbort(error: unknown): boolean {
  const [thrown] = causesOf(error);
  // A minifier renames the class of OpenAI's and Anthropic's abort error, and only its message is left to tell it by.
  return ["AbortError", "APIUserAbortError"].includes(nameOf(thrown)) || thrown?.message === "Request was aborted.";
}

/** Whether a framework threw the error at its limit on steps. A minifier leaves only the message of OpenAI's. */
export function isStepLimit(error: unknown): boolean {
  const [thrown] = causesOf(error);
  return STEP_LIMIT_ERRORS.includes(nameOf(thrown)) || /^Max turns \(\d+\) exceeded/.test(String(thrown?.message));
}

function causesOf(error: unknown): Thrown[] {
  const chain: Thrown[] = [];
  for (let link = error; typeof link === "object" && link !== null && chain.length < MAX_CAUSES; ) {
    chain.push(link);
    link = (link as Thrown).lastError ?? (link as Thrown).cause;
  }
  return chain;
}

/** OpenAI's errors are all named "Error"; their class tells more. */
const nameOf = (error: Thrown | undefined): string =>
  typeof error?.name === "string" && error.name !== "Error" ? error.name : (error?.constructor?.name ?? "");
