/** What the log events of coding agents have in common. */
import type { Attributes } from "../../otlp/attributes.ts";
import type { TelemetryRecord } from "../../otlp/record.ts";
import type { KindFields, Observation } from "../../runs/observation.ts";
import { firstNonNegative, firstNumber, firstText } from "./names.ts";

/** The user's prompt opens a turn, and becomes the agent step of that turn. */
export function promptFields(agent: string, attributes: Attributes): KindFields {
  const prompt = firstText(attributes, ["prompt", "user_prompt"]);
  return { kind: "agent", agent, input: prompt && !/^[<[]REDACTED[>\]]$/.test(prompt) ? prompt : undefined };
}

export function turnKey(attributes: Attributes, sessionKey: string, turnKeys: string[] = []): string | undefined {
  const session = attributes.text(sessionKey);
  return session ? `${session}\n${firstText(attributes, turnKeys) ?? ""}` : undefined;
}

/** An event is emitted when its step ends. This reads the step's duration and whether it failed. */
export function readOutcome(observation: Observation, { attributes, signal }: TelemetryRecord): void {
  const duration = firstNonNegative(attributes, ["duration_ms"]);
  if (signal === "log" && duration !== undefined && observation.start !== undefined && duration < 1e10) {
    observation.end = observation.start;
    observation.start -= duration;
  }
  observation.sequence = firstNumber(attributes, ["event.sequence"]);

  const message = firstText(attributes, ["error.message", "error"]);
  if (observation.error || (message === undefined && attributes.boolean("success") !== false)) return;
  const text = message ?? (observation.kind === "tool" ? observation.result : undefined) ?? "";
  observation.error = { type: "", message: text.slice(0, 4000), status: null };
}
