import { Counter, type Registry } from "prom-client";
import type { CallResult } from "./ask.ts";

/** Registers the judge's metrics, and returns the function that counts a call. `docs/judge.md` lists the names. */
export function judgeMetrics(registry: Registry): (result: CallResult) => void {
  const counter = (name: string, help: string, ...labelNames: string[]) =>
    new Counter({ name: `runlight_judge_${name}_total`, help, labelNames, registers: [registry] });
  const calls = counter("calls", "Calls of the judge's model", "outcome");
  const tokens = counter("tokens", "Tokens that the judge's model reported", "type");
  const findings = counter("findings", "Findings of the judge, by whether their quotation was in the run", "outcome");
  const charged = counter("charged_usd", "US dollars that the judge's calls counted for in its budget");
  // A series that starts at its first event hides that event from `increase()`.
  for (const outcome of ["answered", "invalid", "rejected", "failed"]) calls.inc({ outcome }, 0);
  for (const type of ["input", "output"]) tokens.inc({ type }, 0);
  for (const outcome of ["kept", "dropped"]) findings.inc({ outcome }, 0);

  return ({ outcome, inputTokens = 0, outputTokens = 0, judgements, dropped, chargedUsd }) => {
    calls.inc({ outcome });
    tokens.inc({ type: "input" }, inputTokens);
    tokens.inc({ type: "output" }, outputTokens);
    findings.inc({ outcome: "kept" }, judgements.length);
    findings.inc({ outcome: "dropped" }, dropped);
    charged.inc(chargedUsd);
  };
}
