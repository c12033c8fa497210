import { useMemo, useState } from "preact/hooks";
import { parseStackTrace, type StackFrame } from "../../src/problems/stack-trace.ts";
import type { Exception } from "../../src/runs/finding.ts";
import { plural } from "../format.ts";
import { CopyButton } from "./copy-button.tsx";
import { shortText, TextBlock } from "./text.tsx";

/** An exception with its causes. The application's frames are shown, and the others are folded between them. */
export function StackTraceView({ exception: { type, message, stack } }: { exception: Exception }) {
  const { sections } = useMemo(() => parseStackTrace(stack), [stack]);
  const [isRaw, setRaw] = useState(false);
  return (
    <section class="stack-trace" aria-label="Exception">
      <header>
        <strong>{shortText([type, message].filter(Boolean).join(": "))}</strong>
        {sections.length > 0 && (
          <button type="button" aria-pressed={isRaw} onClick={() => setRaw(!isRaw)}>
            {isRaw ? "Show frames" : "Show as sent"}
          </button>
        )}
        {stack && <CopyButton label="Copy" text={() => stack} />}
      </header>
      {stack === "" ? (
        <p class="faint">No stack trace is stored for this exception.</p>
      ) : isRaw || sections.length === 0 ? (
        <TextBlock code text={stack} />
      ) : (
        sections.map(({ heading, frames }, index) => (
          <div key={index}>
            {index > 0 && (
              <p class="caused-by">
                <span class="faint">Caused by</span> {shortText(heading)}
              </p>
            )}
            <Frames frames={frames} />
          </div>
        ))
      )}
    </section>
  );
}

const isOwn = (frame: StackFrame | undefined): boolean => frame?.origin === "application";

function Frames({ frames }: { frames: StackFrame[] }) {
  const groups: StackFrame[][] = [];
  for (const frame of frames) {
    const last = groups.at(-1);
    if (last && isOwn(last[0]) === isOwn(frame)) last.push(frame);
    else groups.push([frame]);
  }
  return (
    <>
      {groups.map((group, index) => {
        const lines = group.map((frame, position) => <Frame key={position} frame={frame} />);
        if (isOwn(group[0])) return lines;
        return (
          <details key={index} open={groups.length === 1}>
            <summary>{plural(group.length, "frame")} of libraries or the runtime</summary>
            {lines}
          </details>
        );
      })}
    </>
  );
}

const Frame = ({ frame: { function: name, file, line, origin, code } }: { frame: StackFrame }) => (
  <div class={`frame ${origin}`}>
    <strong>{shortText(name || "(anonymous)")}</strong>{" "}
    <span class="faint">{shortText(line === null ? file : `${file}:${line}`)}</span>
    {code && <div class="source-line">{shortText(code)}</div>}
  </div>
);
