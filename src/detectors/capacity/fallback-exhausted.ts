import type { Detector } from "../detector.ts";
import { listed } from "../text/matching.ts";

export const fallbackExhausted: Detector = function* ({ run, models, ending }) {
  const routes = run.steps.filter((step) => step.kind === "route");
  const severity = ending === "error" ? "error" : "warning";
  for (const step of routes) {
    // A chain that stopped early, as for a bad request, still had somewhere to go.
    if (step.chosen || step.failed.length < Math.max(2, step.candidates.length)) continue;
    const message = `Every candidate failed: ${listed(step.failed)}`;
    yield { label: "fallback_exhausted", step, severity, message, evidence: { tried: step.failed.slice(0, 20) } };
  }
  if (routes.length > 0 || ending !== "error") return;

  // A gateway's or the application's own chain shows only as failures of one model after another.
  const failures = models.slice(models.findLastIndex(({ error }) => !error) + 1);
  const tried = [...new Set(failures.map(({ requestModel }) => requestModel))];
  const [step] = failures;
  if (!step || tried.length < 2) return;
  yield {
    label: "fallback_exhausted",
    step,
    severity,
    basis: "inference",
    message: `Every model that was tried failed: ${listed(tried)}`,
    evidence: { tried: tried.slice(0, 20) },
  };
};
