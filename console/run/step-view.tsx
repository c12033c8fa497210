import type { ComponentChildren } from "preact";
import type { Run } from "../../collector/api/schemas/runs.ts";
import type { Step, StepContent } from "../../collector/api/schemas/steps.ts";
import { Icon } from "../components/icon.tsx";
import { ScrollBox } from "../components/scroll-box.tsx";
import { shortText, TextBlock } from "../components/text.tsx";
import { plural } from "../format.ts";
import { hrefOf } from "../state/location.ts";
import { seesContent } from "../state/session.ts";
import { CostDetails } from "./cost-details.tsx";
import { Differences } from "./differences.tsx";
import { FindingView } from "./finding.tsx";
import { Messages, MessageView } from "./message.tsx";
import { Properties } from "./properties.tsx";
import { stepProperties } from "./step-properties.ts";
import { type StepNode, type StepTree, titleOf } from "./step-tree.ts";

const ATTRIBUTES = `SELECT attribute.1 AS attribute_name, attribute.2 AS value
FROM spans
ARRAY JOIN attributes AS attribute
WHERE trace_id IN splitByChar(',', {trace:String}) AND span_id = {span:String}`;

/** The ids travel in the link's address. */
const MAX_TRACES = 200;

export const Section = ({ title, children }: { title: string; children: ComponentChildren }) => (
  <section>
    <h3>{title}</h3>
    {children}
  </section>
);

export const CapturedText = ({ text }: { text: string | null | undefined }) =>
  typeof text === "string" ? (
    <TextBlock code text={text} />
  ) : (
    <p class="faint">{seesContent() ? "This content was not captured." : "This content is hidden from you."}</p>
  );

export const errorOf = ({ http_status, error_type, error_message }: Step): string =>
  [http_status, error_type && !error_message.startsWith(`${error_type}: `) && `${error_type}:`, error_message]
    .filter(Boolean)
    .join(" ")
    .replace(/:$/, "");

export function SpanAttributesLink({ run, spanId }: { run: Run; spanId: string }) {
  if (!seesContent()) return null;
  const params = JSON.stringify({
    trace: [run.trace_id, ...run.linked_trace_ids.slice(0, MAX_TRACES)].join(),
    span: spanId,
  });
  return <a href={hrefOf("/sql", { sql: ATTRIBUTES, params })}>All attributes of span {spanId}</a>;
}

export function StepView({
  node: { step, findings, closingMessages = [] },
  run,
  tree,
}: {
  node: StepNode;
  run: Run;
  tree: StepTree;
}) {
  const error = errorOf(step);
  return (
    <ScrollBox class="step-details">
      <h2 class={`kind-${step.kind}`}>
        <Icon name={step.kind} />
        <span class="clip">{shortText(titleOf(step))}</span>
        <span class="faint">{step.kind}</span>
      </h2>
      {findings.map((finding, index) => (
        <FindingView key={index} finding={finding} tree={tree} startedAt={run.started_at} />
      ))}
      {step.content?.differences?.length ? <Differences differences={step.content.differences} /> : null}
      <Properties items={stepProperties(step)} />
      <CostDetails step={step} />
      {error && (
        <Section title="Error">
          <TextBlock code text={error} />
        </Section>
      )}
      {step.content ? (
        <Content step={step} content={step.content} />
      ) : (
        <p class="faint">
          {seesContent()
            ? "The content of this step was deleted at the end of its retention period."
            : "The content of this step is hidden from you."}
        </p>
      )}
      {closingMessages.length > 0 && (
        <Section title="Messages at the end of the transcript">
          <Messages messages={closingMessages} />
        </Section>
      )}
      <p class="faint">
        {run.content === "fingerprints" && "The application sent a fingerprint (a hash) in place of each text. "}
        {step.span_id ? (
          <SpanAttributesLink run={run} spanId={step.span_id} />
        ) : (
          "This step was inferred from messages, and has no span of its own."
        )}
      </p>
    </ScrollBox>
  );
}

function Content({ step: { kind, outcome }, content }: { step: Step; content: StepContent }) {
  const { input, output, messages, reply, tools, explanation } = content;
  if (kind === "model") {
    return (
      <>
        {messages?.length !== 0 && (
          <Section title="New input messages">
            {messages ? <Messages messages={messages} /> : <CapturedText text={null} />}
          </Section>
        )}
        {(reply || outcome !== "error") && (
          <Section title="Reply">{reply ? <MessageView message={reply} /> : <CapturedText text={null} />}</Section>
        )}
        {tools && (
          <details>
            <summary>{plural(tools.length, "tool")} available to the model</summary>
            <TextBlock code text={JSON.stringify(tools)} />
          </details>
        )}
      </>
    );
  }
  if (kind === "tool") {
    return (
      <>
        <Section title="Arguments">
          <CapturedText text={input} />
        </Section>
        {outcome !== "unanswered" && (
          <Section title="Result">
            <CapturedText text={output} />
          </Section>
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
            <Section key={title} title={title}>
              <TextBlock text={text} />
            </Section>
          ),
      )}
    </>
  );
}
