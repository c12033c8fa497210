const MAX_STACK_LENGTH = 16_000;
const MAX_LINE_LENGTH = 600;

/**
 * Limits the size of a stack trace. Long lines are shortened first, because they are messages and not frames. Then the
 * middle is left out, since the innermost frame is first in Node, Java and Go, and last in Python.
 */
export function limitStack(stack: string): string {
  if (stack.length <= MAX_STACK_LENGTH) return stack;
  const lines = stack
    .split("\n")
    .map((line) => (line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH).toWellFormed()}…` : line));
  let room = MAX_STACK_LENGTH - 40;
  let [head, tail] = [0, lines.length];
  while (head < tail) {
    const isHead = head <= lines.length - tail;
    room -= (lines[isHead ? head : tail - 1] as string).length + 1;
    if (room < 0) return [...lines.slice(0, head), `[cut: ${tail - head} lines]`, ...lines.slice(tail)].join("\n");
    if (isHead) head++;
    else tail--;
  }
  return lines.join("\n");
}
