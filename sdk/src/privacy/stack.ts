/** A stack trace starts with the error's message, which is content. Its frames name only code. */
import { limitStack } from "../../../src/contract/stack-limit.ts";
import { settings } from "../settings.ts";
import { withoutCredentials } from "./error-text.ts";
import { redacted, scrub } from "./scrub.ts";

/** One error of a chain of causes. */
export interface ErrorStack {
  name: string;
  message: string;
  stack: string;
}

const FRAME = /^ {4}at .*(?::\d{1,9}:\d{1,9}\)?|\((?:<anonymous>|native|index \d{1,9})\))$/;

/** The value of `exception.stacktrace`. With content off, it has the errors' classes and frames, and no message. */
export function stackText(chain: ErrorStack[]): string {
  const { content } = settings();
  const text = chain.map((error) => (content ? error.stack : withoutMessage(error))).join("\nCaused by: ");
  return limitStack(scrub(redacted(withoutCredentials(text))));
}

function withoutMessage({ name, message, stack }: ErrorStack): string {
  // A line of the message can look like a frame. An application may also have changed the message since.
  const messageLines = new Set(message.split("\n"));
  const lines = stack.split("\n").slice(1);
  const frames = lines.slice(lines.findLastIndex((line) => messageLines.has(line) || !FRAME.test(line)) + 1);
  return [/^[\w$.]{1,80}$/.test(name) ? name : "Error", ...frames].join("\n");
}
