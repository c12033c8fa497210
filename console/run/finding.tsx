import type { ComponentChildren } from "preact";
import type { Finding } from "../../collector/api/schemas/runs.ts";
import { describeLabel } from "../../src/judge/labels.ts";
import { toneOf } from "../components/badges.tsx";
import { FindingMessage } from "../components/finding-message.tsx";
import { StackTraceView } from "../components/stack-trace.tsx";
import { shortText, TextBlock } from "../components/text.tsx";
import { humanize } from "../format.ts";
import { ProblemLink } from "../problems/problem-parts.tsx";
import { ReviewControls } from "../reviews/review-controls.tsx";
import { selectStep } from "./diagnosis.tsx";
import { type StepTree, titleOf } from "./step-tree.ts";

const BASES: Record<Finding["basis"], string> = {
  fact: "Reported in the telemetry",
  inference: "Inferred by a rule",
  judge: "Found by the judge, which is a model and can be wrong",
};

/** With `tree`, the evidence is shown too, and the step ids in it become links. */
export function FindingView({ finding, tree, startedAt }: { finding: Finding; tree?: StepTree; startedAt?: string }) {
  const { label, severity, message, basis, blame } = finding;
  const entry = describeLabel(label);
  const evidence = Object.entries(finding.evidence).filter(([, value]) => value !== null);
  return (
    <div class={`finding ${toneOf(finding)}`}>
      <p>
        <span class={`tag ${toneOf(finding)}`}>{label}</span> <FindingMessage label={label} message={message} />
      </p>
      {startedAt && !finding.is_first_cause && <ProblemLink finding={finding} startedAt={startedAt} />}
      <ReviewControls finding={finding} />
      {tree && finding.exception && <StackTraceView exception={finding.exception} />}
      {tree && (
        <details open={basis !== "fact"}>
          <summary>
            {BASES[basis]}. Severity: {severity}. Blame: {blame}.
          </summary>
          <dl class="pairs">
            {entry && <Pair name="meaning">{entry.meaning}</Pair>}
            {entry && !finding.is_first_cause && <Pair name="what to do">{entry.advice}</Pair>}
            {evidence.map(([name, value]) => (
              <Pair key={name} name={shortText(humanize(name))}>
                <Evidence value={value} tree={tree} />
              </Pair>
            ))}
          </dl>
        </details>
      )}
    </div>
  );
}

const Pair = ({ name, children }: { name: string; children: ComponentChildren }) => (
  <>
    <dt>{name}</dt>
    <dd>{children}</dd>
  </>
);

function Evidence({ value, tree }: { value: unknown; tree: StepTree }) {
  const step = typeof value === "string" && tree.byId.get(value)?.step;
  if (step) {
    return (
      <button type="button" class="link" onClick={() => selectStep(step.step_id)}>
        {shortText(titleOf(step))}
      </button>
    );
  }
  const items = [value].flat();
  const isPlain = items.every((item) => typeof item !== "object");
  return <TextBlock code text={isPlain ? items.join(", ") : JSON.stringify(value)} />;
}
