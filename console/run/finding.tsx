import type { ComponentChildren } from "preact";
import { labelEntry } from "../../src/detectors/catalogue.ts";
import type { FindingDetail } from "../../src/reports/run-detail.ts";
import { TONES } from "../components/badges.tsx";
import { line, Passage, Sentence } from "../components/text.tsx";
import { words } from "../format.ts";
import { openStep } from "./diagnosis.tsx";
import { type Outline, titleOf } from "./step-tree.ts";

/** With `outline` it is given in full, with its evidence. */
export function Finding({ finding, outline }: { finding: FindingDetail; outline?: Outline }) {
  const { label, severity, message, basis, blame } = finding;
  const entry = labelEntry(label);
  const evidence = Object.entries(finding.evidence).filter(([, value]) => value !== null);
  return (
    <div class={`finding ${TONES[severity]}`}>
      <p>
        <span class={`tag ${TONES[severity]}`}>{label}</span> <Sentence text={message} />
      </p>
      {outline && (
        <details open={basis === "inference"}>
          <summary>
            {basis === "fact" ? "Reported" : "Inferred"}, {severity}. Blame: {blame}
          </summary>
          <dl class="pairs">
            {entry && <Pair name="means">{entry.meaning}</Pair>}
            {entry && !finding.is_first_cause && <Pair name="what to do">{entry.advice}</Pair>}
            {evidence.map(([name, value]) => (
              <Pair key={name} name={line(words(name))}>
                <Evidence value={value} outline={outline} />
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

function Evidence({ value, outline }: { value: unknown; outline: Outline }) {
  const step = typeof value === "string" && outline.byId.get(value)?.step;
  if (step) {
    return (
      <button type="button" class="link" onClick={() => openStep(step.step_id)}>
        {line(titleOf(step))}
      </button>
    );
  }
  const items = [value].flat();
  const isPlain = items.every((item) => typeof item !== "object");
  return <Passage code text={isPlain ? items.join(", ") : JSON.stringify(value)} />;
}
