import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Icon } from "../components/icon.tsx";
import { line, Passage } from "../components/text.tsx";
import { plural, words } from "../format.ts";
import { openStep } from "./diagnosis.tsx";
import { Differences } from "./differences.tsx";
import { Finding } from "./finding.tsx";
import { Messages, MessageView } from "./message.tsx";
import { hasFailed, type Node, type Outline, titleOf } from "./step-tree.ts";
import { Captured, errorOf } from "./step-view.tsx";

const STRETCH = 40;

/** The run as it was said, in a stretch of steps round the open one. */
export function Conversation({ outline: { nodes }, open }: { outline: Outline; open: Node }) {
  const at = nodes.indexOf(open);
  const around = { from: Math.max(0, at - STRETCH), to: at + STRETCH };
  const [kept, setStretch] = useState(around);
  const stretch = at >= kept.from && at < kept.to ? kept : around;
  const repeats = useMemo(() => repeatedInputs(nodes), [nodes]);

  const pane = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    setStretch(stretch);
    const entry = pane.current?.querySelector<HTMLElement>("[aria-current=true]");
    if (!pane.current || !entry) return;
    const { scrollTop, clientHeight } = pane.current;
    const isInView = entry.offsetTop >= scrollTop && entry.offsetTop + entry.offsetHeight <= scrollTop + clientHeight;
    if (!isInView) pane.current.scrollTop = entry.offsetTop - clientHeight / 4;
  }, [open.step.step_id]);

  const { from, to } = stretch;
  return (
    <div class="reading conversation" ref={pane}>
      {from > 0 && (
        <button type="button" class="link" onClick={() => setStretch({ to, from: Math.max(0, from - STRETCH) })}>
          Show more of the {plural(from, "earlier step")}
        </button>
      )}
      {nodes.slice(from, to).map((node) => (
        <Entry key={node.step.step_id} node={node} isOpen={node === open} isRepeat={repeats.has(node)} />
      ))}
      {to < nodes.length && (
        <button type="button" class="link" onClick={() => setStretch({ from, to: to + STRETCH })}>
          Show more of the {plural(nodes.length - to, "later step")}
        </button>
      )}
    </div>
  );
}

/** A retry or a fallback sends again what the failed call did, which was said only once. */
function repeatedInputs(nodes: Node[]): Set<Node> {
  const calls = nodes.filter(({ step }) => step.kind === "model");
  const inputOf = (node: Node | undefined) => JSON.stringify(node?.step.content?.messages);
  return new Set(calls.filter((node, i) => node.recovery !== "" && inputOf(node) === inputOf(calls[i - 1])));
}

function Entry({
  node: { step, findings, recovery, children },
  isOpen,
  isRepeat,
}: {
  node: Node;
  isOpen: boolean;
  isRepeat: boolean;
}) {
  const { messages, reply, input, output, differences } = step.content ?? {};
  // The tool results that an input opens with were told by the tools' own steps.
  const news = isRepeat ? -1 : (messages?.findIndex(({ role }) => role !== "tool") ?? -1);
  const said = messages && news >= 0 ? messages.slice(news) : [];
  const asksForTools = reply?.role === "assistant" && reply.toolCalls.length > 0;
  const hasWords = reply?.role === "assistant" && Boolean(reply.text || reply.reasoning || reply.refusal);
  const isSilent = step.kind === "model" && asksForTools && !hasWords && !recovery && !isOpen && findings.length === 0;
  // What an agent or a route ended with would be told before all that led to it.
  const error = children.length === 0 || isOpen ? errorOf(step) : "";
  const outcome = step.kind === "model" || step.outcome === "ok" ? recovery : words(step.outcome);

  return (
    <>
      <Messages messages={said} />
      {!isSilent && (
        <div class={`entry kind-${step.kind}`} aria-current={isOpen}>
          <button type="button" class="bare" onClick={() => openStep(step.step_id)}>
            <Icon name={step.kind} />
            <span class="clip">{line(titleOf(step))}</span>
            <span class={hasFailed(step) ? "critical" : "faint"}>{outcome}</span>
          </button>
          {reply && (hasWords || !asksForTools || isOpen) && <MessageView message={reply} withCalls={isOpen} />}
          {step.kind === "model" && !reply && !error && <Captured text={null} />}
          {step.kind === "tool" && <Captured text={input} />}
          {step.kind !== "agent" && typeof output === "string" && (
            <div class="returned">
              <Passage code text={output} />
            </div>
          )}
          {error && <p class="critical">{line(error)}</p>}
          {differences?.length ? <Differences differences={differences} /> : null}
          {findings.map((finding, index) => (
            <Finding key={index} finding={finding} />
          ))}
        </div>
      )}
    </>
  );
}
