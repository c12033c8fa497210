import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { RunDetail } from "../../collector/api/schemas/runs.ts";
import { Icon } from "../components/icon.tsx";
import { shortText, TextBlock } from "../components/text.tsx";
import { humanize, plural } from "../format.ts";
import { type AgentTexts, agentTextsOf } from "./agent-texts.ts";
import { selectStep } from "./diagnosis.tsx";
import { Differences } from "./differences.tsx";
import { FindingView } from "./finding.tsx";
import { Messages, MessageView } from "./message.tsx";
import { hasFailed, type StepNode, type StepTree, titleOf } from "./step-tree.ts";
import { CapturedText, errorOf } from "./step-view.tsx";

const WINDOW_STEPS = 40;

/** The run as a chat transcript. Only the steps near the selected one are rendered at first. */
export function Conversation({ detail, tree, selected }: { detail: RunDetail; tree: StepTree; selected: StepNode }) {
  const nodes = useMemo(() => tree.nodes.filter(({ span }) => !span), [tree]);
  const at = nodes.indexOf(selected);
  const around = { from: Math.max(0, at - WINDOW_STEPS), to: at + WINDOW_STEPS };
  const [kept, setVisible] = useState(around);
  const visible = at >= kept.from && at < kept.to ? kept : around;
  const repeats = useMemo(() => repeatedInputs(nodes), [nodes]);
  // A transcript's task is one of its messages.
  const isTranscript = detail.run.dialects.includes("transcript");
  const agentTexts = useMemo(() => agentTextsOf(isTranscript ? [] : nodes), [nodes]);

  const pane = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    setVisible(visible);
    const entry = pane.current?.querySelector<HTMLElement>("[aria-current=true]");
    if (!pane.current || !entry) return;
    const { scrollTop, clientHeight } = pane.current;
    const isInView = entry.offsetTop >= scrollTop && entry.offsetTop + entry.offsetHeight <= scrollTop + clientHeight;
    if (!isInView) pane.current.scrollTop = entry.offsetTop - clientHeight / 4;
  }, [selected.step.step_id]);

  const { from, to } = visible;
  return (
    <div class="step-details conversation" ref={pane}>
      {from > 0 && (
        <button type="button" class="link" onClick={() => setVisible({ to, from: Math.max(0, from - WINDOW_STEPS) })}>
          Show more of the {plural(from, "earlier step")}
        </button>
      )}
      {nodes.slice(from, to).map((node) => (
        <Entry
          key={node.step.step_id}
          node={node}
          isSelected={node === selected}
          isRepeat={repeats.has(node)}
          agentTexts={agentTexts}
        />
      ))}
      {to >= nodes.length && <Messages messages={detail.closing_messages} />}
      {to < nodes.length && (
        <button type="button" class="link" onClick={() => setVisible({ from, to: to + WINDOW_STEPS })}>
          Show more of the {plural(nodes.length - to, "later step")}
        </button>
      )}
    </div>
  );
}

/** The retries and fallbacks that resend the failed call's messages. The transcript shows those messages once. */
function repeatedInputs(nodes: StepNode[]): Set<StepNode> {
  const calls = nodes.filter(({ step }) => step.kind === "model");
  const inputOf = (node: StepNode | undefined) => JSON.stringify(node?.step.content?.messages);
  return new Set(calls.filter((node, i) => node.recovery !== "" && inputOf(node) === inputOf(calls[i - 1])));
}

function Entry({
  node,
  isSelected,
  isRepeat,
  agentTexts,
}: {
  node: StepNode;
  isSelected: boolean;
  isRepeat: boolean;
  agentTexts: AgentTexts;
}) {
  const { step, findings, recovery, children } = node;
  const task = agentTexts.tasks.get(node);
  // In a transcript of a chat between agents, this is what one of them said.
  const isSpoken = step.kind === "other" && step.span_id === "";
  const { messages, reply, input, output, differences } = step.content ?? {};
  // Tool results at the start of the input are skipped, because the tool steps already show them.
  const firstNew = isRepeat ? -1 : (messages?.findIndex(({ role }) => role !== "tool") ?? -1);
  const newMessages = messages && firstNew >= 0 ? messages.slice(firstNew) : [];
  const callsTools = reply?.role === "assistant" && reply.toolCalls.length > 0;
  const hasText = reply?.role === "assistant" && Boolean(reply.text || reply.reasoning || reply.refusal);
  const isHidden = step.kind === "model" && callsTools && !hasText && !recovery && !isSelected && findings.length === 0;
  // A parent step comes before its children, so its error would appear before the steps that caused it.
  const error = children.every(({ span }) => span) || isSelected ? errorOf(step) : "";
  const outcome = step.kind === "model" || step.outcome === "ok" ? recovery : humanize(step.outcome);

  return (
    <>
      {task && <MessageView message={{ role: "user", text: task, name: node.parent?.step.step_agent || undefined }} />}
      <Messages messages={newMessages} />
      {!isHidden && (
        <div class={`entry kind-${step.kind}`} aria-current={isSelected}>
          <button type="button" class="bare" onClick={() => selectStep(step.step_id)}>
            <Icon name={step.kind} />
            <span class="clip">{shortText(titleOf(step))}</span>
            <span class={hasFailed(step) ? "critical" : "faint"}>{outcome}</span>
          </button>
          {reply && (hasText || !callsTools || isSelected) && <MessageView message={reply} withCalls={isSelected} />}
          {step.kind === "model" && !reply && !error && <CapturedText text={null} />}
          {step.kind === "tool" && <CapturedText text={input} />}
          {isSpoken && output && <MessageView message={{ role: "assistant", text: output, toolCalls: [] }} />}
          {step.kind !== "agent" && !isSpoken && typeof output === "string" && (
            <div class="returned">
              <TextBlock code text={output} />
            </div>
          )}
          {error && <p class="critical">{shortText(error)}</p>}
          {differences?.length ? <Differences differences={differences} /> : null}
          {findings.map((finding, index) => (
            <FindingView key={index} finding={finding} />
          ))}
        </div>
      )}
      {agentTexts.answers.get(node)?.map(({ agent, text }, index) => (
        <MessageView key={index} message={{ role: "assistant", name: agent, text, toolCalls: [] }} />
      ))}
    </>
  );
}
