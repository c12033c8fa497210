import type { Detector } from "../detector.ts";
import { isListed } from "../policy.ts";
import { quoted } from "../text/quote.ts";

export const unapprovedAction: Detector = function* ({ toolCalls, rules, unfinished }) {
  for (const { step, approval, succeeded } of toolCalls) {
    const refused = approval?.decision === "refused";
    const needsApproval = refused || step.needsApproval || isListed(step.name, rules.tools.approval);
    // While the run is open, the approval's span may still arrive.
    if (!needsApproval || !succeeded || approval?.decision === "approved" || (unfinished && !refused)) continue;
    yield {
      label: "unapproved_action",
      step,
      severity: "error",
      message: `The tool ${quoted(step.name)} ran ${refused ? "although approval was refused" : "without the required approval"}`,
      evidence: { tool: step.name, decision: approval?.decision ?? null, decider: approval?.decider ?? null },
    };
  }
};
