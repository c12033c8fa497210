import type { ComponentChildren } from "preact";
import type { StepContent, StepDetail } from "../../src/reports/run-detail.ts";
import type { RunSummary } from "../../src/reports/run-list.ts";
import { Icon } from "../components/icon.tsx";
import { line, Passage } from "../components/text.tsx";
import { plural } from "../format.ts";
import { hrefOf } from "../state/location.ts";
import { Differences } from "./differences.tsx";
import { Finding } from "./finding.tsx";
import { Messages, MessageView } from "./message.tsx";
import { Facts } from "./properties.tsx";
import { factsOf } from "./step-properties.ts";
import { type Node, type Outline, titleOf } from "./step-tree.ts";

const ATTRIBUTES = `SELECT attribute.1 AS attribute_name, attribute.2 AS value
FROM spans
ARRAY JOIN attributes AS attribute
WHERE trace_id = {trace:String} AND span_id = {span:String}`;

const Part = ({ title, children }: { title: string; children: ComponentChildren }) => (
  <section>
    <h3>{title}</h3>
    {children}
  </section>
);

export const Captured = ({ text }: { text: string | null | undefined }) =>
  typeof text === "string" ? <Passage code text={text} /> : <p class="faint">Not captured.</p>;

export const errorOf = ({ http_status, error_type, error_message }: StepDetail): string =>
  [http_status, error_type && `${error_type}:`, error_message].filter(Boolean).join(" ").replace(/:$/, "");

export function StepView({
  node: { step, findings },
  run,
  outline,
}: {
  node: Node;
  run: RunSummary;
  outline: Outline;
}) {
  const params = JSON.stringify({ trace: run.trace_id, span: step.span_id });
  const error = errorOf(step);
  return (
    <div class="reading">
      <h2 class={`kind-${step.kind}`}>
        <Icon name={step.kind} />
        <span class="clip">{line(titleOf(step))}</span>
        <span class="faint">{step.kind}</span>
      </h2>
      {findings.map((finding, index) => (
        <Finding key={index} finding={finding} outline={outline} />
      ))}
      {step.content?.differences?.length ? <Differences differences={step.content.differences} /> : null}
      <Facts facts={factsOf(step)} />
      {error && (
        <Part title="Error">
          <Passage code text={error} />
        </Part>
      )}
      {step.content ? <Content step={step} content={step.content} /> : <p class="faint">Its content has expired.</p>}
      <p class="faint">
        {run.content === "fingerprints" && "The sender replaced each text with a fingerprint. "}
        {step.span_id ? (
          <a href={hrefOf("/sql", { sql: ATTRIBUTES, params })}>All attributes of span {step.span_id}</a>
        ) : (
          "This step has no span of its own."
        )}
      </p>
    </div>
  );
}

function Content({ step: { kind, outcome }, content }: { step: StepDetail; content: StepContent }) {
  const { input, output, messages, reply, tools, explanation } = content;
  if (kind === "model") {
    return (
      <>
        <Part title="New in its input">{messages ? <Messages messages={messages} /> : <Captured text={null} />}</Part>
        {(reply || outcome !== "error") && (
          <Part title="Reply">{reply ? <MessageView message={reply} /> : <Captured text={null} />}</Part>
        )}
        {tools && (
          <details>
            <summary>{plural(tools.length, "tool")} on offer</summary>
            <Passage code text={JSON.stringify(tools)} />
          </details>
        )}
      </>
    );
  }
  if (kind === "tool") {
    return (
      <>
        <Part title="Arguments">
          <Captured text={input} />
        </Part>
        {outcome !== "unanswered" && (
          <Part title="Result">
            <Captured text={output} />
          </Part>
        )}
      </>
    );
  }
  const texts = Object.entries({
    Task: input,
    [kind === "agent" ? "Answer" : "Output"]: output,
    Explanation: explanation,
  });
  return (
    <>
      {texts.map(
        ([title, text]) =>
          text && (
            <Part key={title} title={title}>
              <Passage text={text} />
            </Part>
          ),
      )}
    </>
  );
}
