import { useEffect, useRef } from "preact/hooks";
import type { Turn } from "../../collector/api/schemas/conversations.ts";
import { formatTime } from "../../src/input/time.ts";
import { ResultBadge, SEVERITY_CLASSES } from "../components/badges.tsx";
import { FindingMessage } from "../components/finding-message.tsx";
import { shortText, TextBlock } from "../components/text.tsx";
import { duration, format, nameOrNone, plural, UNKNOWN } from "../format.ts";
import { useShortcuts } from "../hooks/use-shortcuts.ts";
import { costOf } from "../run/totals.ts";
import { hrefOf, runHref } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { hasSavedPosition } from "../state/scroll-position.ts";

/** A shorter pause between two turns is not pointed out. */
const LONG_PAUSE_MS = 10 * 60_000;

const MISSING_TEXT = {
  not_captured: "The messages of this turn were not captured.",
  hidden: "The messages of this turn are hidden from you.",
  expired: "The messages of this turn have expired.",
};

/** `selected` is the id of the run to scroll to. */
export function Turns({ turns, selected }: { turns: Turn[]; selected: string | null }) {
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    if (!hasSavedPosition()) list.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "center" });
  }, [selected]);
  const move = (by: number) => {
    const links = [...(list.current?.querySelectorAll<HTMLElement>("header > a") ?? [])];
    links[Math.max(0, links.indexOf(document.activeElement as HTMLElement) + by)]?.focus();
  };
  useShortcuts({ j: () => move(1), k: () => move(-1) });

  return (
    <ol class="turns" ref={list}>
      {turns.map((turn, at) => {
        const pause = Date.parse(turn.run.started_at) - Date.parse(turns[at - 1]?.run.ended_at ?? "");
        return (
          <li key={turn.number}>
            {pause >= LONG_PAUSE_MS && <p class="pause faint">{duration(pause)} later</p>}
            <TurnView turn={turn} isSelected={turn.run.run_id === selected} />
          </li>
        );
      })}
    </ol>
  );
}

function TurnView({ turn, isSelected }: { turn: Turn; isSelected: boolean }) {
  const { number, run, content, findings } = turn;
  const cost = costOf(run);
  const moreFindings = turn.finding_count - findings.length;
  return (
    <article class="card turn" aria-label={`Turn ${number}`} aria-current={isSelected}>
      <header>
        <a href={runHref(run.run_id, run.first_cause_step_id)}>Turn {number}</a>
        <ResultBadge run={run} />
        <span class="clip">
          {shortText(nameOrNone(run.agent))} <span class="faint">{shortText(run.release)}</span>
        </span>
        {run.source !== "live" && <span class="tag">{run.source}</span>}
        <span class="faint">
          {formatTime(run.started_at, preferences.value.zone)} · {format(run.duration_ms, "ms")} ·{" "}
          {plural(run.tool_calls, "tool call")} · {cost === UNKNOWN ? "unknown cost" : cost}
        </span>
      </header>
      {content === "text" ? <Exchange turn={turn} /> : <p class="faint">{MISSING_TEXT[content]}</p>}
      {findings.map(({ label, severity, message, step_id }, at) => (
        <p key={at} class={`finding ${SEVERITY_CLASSES[severity]}`}>
          <a class={`tag ${SEVERITY_CLASSES[severity]}`} href={runHref(run.run_id, step_id)}>
            {label}
          </a>{" "}
          <FindingMessage label={label} message={message} />
        </p>
      ))}
      {moreFindings > 0 && <a href={runHref(run.run_id)}>Open the run for {plural(moreFindings, "more finding")}</a>}
    </article>
  );
}

function Exchange({ turn: { run, asked, answered, is_cut, later_messages } }: { turn: Turn }) {
  const whole = hrefOf(`/runs/${run.run_id}`, { view: "conversation" });
  const isInProgress = run.ending === "open" || run.ending === "waiting";
  return (
    <>
      {asked === null ? (
        <p class="faint">No message from the user was recorded.</p>
      ) : (
        <Said speaker="user" text={asked} />
      )}
      {later_messages > 0 && (
        <a href={whole}>Open the run for {plural(later_messages, "more message")} from the user</a>
      )}
      {answered === null ? (
        <p class="faint">{isInProgress ? "There is no answer yet." : "No answer was recorded."}</p>
      ) : (
        <Said speaker="assistant" text={answered} />
      )}
      {is_cut && <a href={whole}>A long message was cut here. Open the run to read all of it</a>}
    </>
  );
}

const Said = ({ speaker, text }: { speaker: "user" | "assistant"; text: string }) => (
  <div class={`message from-${speaker}`}>
    <p class="speaker">{speaker}</p>
    <TextBlock text={text} />
  </div>
);
