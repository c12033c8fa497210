import { LABELS } from "../../detectors/catalogue.ts";
import { type Policy, rulesFor } from "../../detectors/policy.ts";
import { JUDGE_LABELS } from "../../judge/labels.ts";
import { ReportError } from "../report-error.ts";
import type { Limits } from "./limits.ts";

/** Rejects a limit on a label that no detector can produce, because such a limit would always pass. */
export function assertKnownLabels(
  { max_label_rate = {} }: Limits,
  policy: Policy,
  agent: string | undefined,
  questions: string[] = [],
): void {
  const scopes = (agent === undefined ? ["", ...Object.keys(policy.agents ?? {})] : [agent]).map((name) =>
    rulesFor(policy, name),
  );
  const own = scopes.flatMap(({ labels, scores }) => [...labels, ...scores].map(({ label }) => label));
  for (const label of Object.keys(max_label_rate)) {
    if (![...Object.keys(LABELS), ...own].includes(label)) {
      throw new ReportError(
        [...Object.keys(JUDGE_LABELS), ...questions].includes(label)
          ? `${label} is a label of the judge, which reads no trials, so a limit on it could never fail`
          : `no label is named ${label}`,
      );
    }
    if (scopes.every(({ disable }) => disable.includes(label))) {
      throw new ReportError(`the policy turns the label ${label} off, so a limit on it could never fail`);
    }
  }
}
