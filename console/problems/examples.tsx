import type { ProblemDetail } from "../../collector/api/schemas/problems.ts";
import { formatTime } from "../../src/input/time.ts";
import { CopyButton } from "../components/copy-button.tsx";
import { shortText, TextBlock, TextWithCode } from "../components/text.tsx";
import { runHref } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { seesContent } from "../state/session.ts";

export function Examples({ detail: { examples, replay_command: command } }: { detail: ProblemDetail }) {
  return (
    <>
      <ul class="examples">
        {examples.map(({ run_id, step_id, started_at, failed, suspect, agent, release, user_id, message }) => (
          <li key={run_id}>
            <p>
              <span class={`result ${failed ? "critical" : suspect ? "warning" : ""}`}>
                {failed ? "failed" : suspect ? "suspect" : "not failed"}
              </span>
              <a href={runHref(run_id, step_id)}>{formatTime(started_at, preferences.value.zone)}</a>
              <span class="faint clip">{shortText([agent, release, user_id].filter(Boolean).join(" · "))}</span>
            </p>
            {message ? <TextWithCode text={message} /> : <span class="faint">This run's content has expired.</span>}
          </li>
        ))}
      </ul>
      <h3 class="faint">Export an example as a replay test</h3>
      {command ? (
        <div class="command">
          <TextBlock code text={command} />
          <CopyButton label="Copy command" text={() => command} />
        </div>
      ) : (
        <p class="faint">
          {seesContent()
            ? "None of these examples can be replayed. A replay needs a run that Runlight's SDK recorded, with its content."
            : "An export holds the run's content, which is hidden from you."}
        </p>
      )}
    </>
  );
}
