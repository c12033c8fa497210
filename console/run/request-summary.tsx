import type { RunDetail } from "../../collector/api/schemas/runs.ts";
import { shortText } from "../components/text.tsx";

/** The user's request and the agent's final answer. */
export function RequestSummary({ asked, answered }: Pick<RunDetail, "asked" | "answered">) {
  if (!asked) return null;
  return (
    <dl class="pairs request-summary">
      <dt>Request</dt>
      <dd dir="auto">{shortText(asked)}</dd>
      <dt>Answer</dt>
      <dd dir="auto" class={answered ? "" : "faint"}>
        {answered ? shortText(answered) : "No final answer was recorded."}
      </dd>
    </dl>
  );
}
