const warnedTopics = new Set<string>();

/** Warns once for each topic, so that the SDK does not flood the application's log. */
export function warn(topic: string, message: string): void {
  if (warnedTopics.has(topic)) return;
  warnedTopics.add(topic);
  console.warn(`runlight: ${message}`);
}

/** Runs telemetry code. An error in it becomes a warning, and never reaches the application. */
export function safely<Result>(record: () => Result): Result | undefined {
  try {
    return record();
  } catch (error) {
    warn(
      "recording",
      `part of a span could not be recorded: ${error instanceof Error ? error.message : "unknown cause"}`,
    );
    return undefined;
  }
}

/** Makes a callback for a framework that runs `safely`. */
export const guarded =
  <Args extends unknown[]>(callback: (...args: Args) => unknown) =>
  (...args: Args): void => {
    safely(() => callback(...args));
  };
