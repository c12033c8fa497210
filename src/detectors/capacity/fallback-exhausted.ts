import type { Detector } from "../detector.ts";
import { quotedList } from "../text/quote.ts";

export const fallbackExhausted: Detector = function* ({ run, modelCalls, ending }) {
  const routes = run.steps.filter((step) => step.kind === "route");
  const severity = ending === "error" ? "error" : "warning";
  for (const step of routes) {
    // A chain that stopped early, for example after a bad request, still had candidates left.
    if (step.chosen || step.failed.length < Math.max(2, step.candidates.length)) continue;
    const message = `Every model in the fallback chain failed: ${quotedList(step.failed)}`;
    yield { label: "fallback_exhausted", step, severity, message, evidence: { tried: step.failed.slice(0, 20) } };
  }
  if (routes.length > 0 || ending !== "error") return;

  // Without a route step, a fallback chain shows only as failed calls to one model after another.
  const failures = modelCalls.slice(modelCalls.findLastIndex(({ error }) => !error) + 1);
  const tried = [...new Set(failures.map(({ requestModel }) => requestModel))];
  const [step] = failures;
  if (!step || tried.length < 2) return;
  yield {
    label: "fallback_exhausted",
    step,
    severity,
    basis: "inference",
    message: `Every model that was tried failed: ${quotedList(tried)}`,
    evidence: { tried: tried.slice(0, 20) },
  };
};
