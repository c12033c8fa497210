import type { RunDetail } from "../../collector/api/schemas/runs.ts";
import { formatTime } from "../../src/input/time.ts";
import { TextBlock } from "../components/text.tsx";
import { preferences } from "../state/preferences.ts";

/** What people wrote with their feedback on the run. */
export function Comments({ comments }: Pick<RunDetail, "comments">) {
  if (comments.length === 0) return null;
  return (
    <section class="run-comments" aria-label="Feedback">
      {comments.map(({ at, text }, index) => (
        <div key={index} class="message from-user">
          <p class="speaker">Feedback · {formatTime(at, preferences.value.zone)}</p>
          <TextBlock text={text} />
        </div>
      ))}
    </section>
  );
}
