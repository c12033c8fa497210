import { type Logger, pino } from "pino";
import { maskSecrets } from "../../src/contract/masking.ts";
import { printable } from "../../src/reports/document/printable.ts";

export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;

/** JSON lines on standard error, or plain ones where a person is reading. */
export function createLog(level: (typeof LOG_LEVELS)[number]): Logger {
  const write = (line: string) => {
    const { level, msg, project } = JSON.parse(line);
    const subject = project ? `project ${project}: ` : "";
    process.stderr.write(maskSecrets(process.stderr.isTTY ? `${level}: ${subject}${printable(msg)}\n` : line));
  };
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (name) => ({ level: name }) },
    },
    { write },
  );
}
