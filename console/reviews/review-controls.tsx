import { createContext } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Finding } from "../../collector/api/schemas/runs.ts";
import { formatTime } from "../../src/input/time.ts";
import { HIDDEN } from "../../src/output/hidden-content.ts";
import { MAX_REVIEW_COMMENT } from "../../src/reviews/constants.ts";
import { shortText, TextBlock } from "../components/text.tsx";
import { preferences } from "../state/preferences.ts";
import { mayWrite } from "../state/session.ts";
import { type FindingId, isSameFinding, type Mark } from "./save-review.ts";

export interface RunReviews {
  /** The finding that the keys apply to. */
  target?: FindingId;
  isSaving?: boolean;
  mark(finding: FindingId, mark: Mark): Promise<boolean>;
}

export const Reviewing = createContext<RunReviews>({ mark: async () => false });

export const VERDICT_KEYS = [
  { key: "r", title: "Right", correct: true },
  { key: "w", title: "Wrong", correct: false },
];

/** The buttons below a finding, and who has reviewed it. */
export function ReviewControls({ finding }: { finding: Finding }) {
  const { target, isSaving, mark } = useContext(Reviewing);
  const [isCommenting, setCommenting] = useState(false);
  const { review } = finding;
  const hint = (key: string) => isSameFinding(finding, target) && <kbd>{key}</kbd>;
  return (
    <>
      {mayWrite() && (
        <div class="review">
          {VERDICT_KEYS.map(({ key, title, correct }) => (
            <button
              key={key}
              type="button"
              aria-pressed={review?.correct === correct}
              onClick={() => mark(finding, { correct })}
            >
              {title} {hint(key)}
            </button>
          ))}
          {review && (
            <>
              <button type="button" class="link" onClick={() => mark(finding, null)}>
                Undo {hint("u")}
              </button>
              <button type="button" class="link" onClick={() => setCommenting(!isCommenting)}>
                Comment
              </button>
            </>
          )}
          {isSaving && isSameFinding(finding, target) && <span class="faint">Saving…</span>}
        </div>
      )}
      {review && (
        <p class="faint" role="status">
          Marked {review.correct ? "right" : "wrong"} by {shortText(review.reviewed_by)} at{" "}
          {formatTime(review.reviewed_at, preferences.value.zone).slice(0, 16)}.
          {!review.correct && " It does not count for this run."}
        </p>
      )}
      {review && isCommenting ? (
        <CommentForm
          initial={review.comment === HIDDEN ? "" : review.comment}
          save={async (comment) => (await mark(finding, { correct: review.correct, comment })) && setCommenting(false)}
        />
      ) : (
        review?.comment && <TextBlock text={review.comment} />
      )}
    </>
  );
}

function CommentForm({ initial, save }: { initial: string; save(comment: string): void }) {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current?.focus(), []);
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    save(input.current?.value ?? "");
  };
  return (
    <form class="review" onSubmit={submit}>
      <input ref={input} class="wide" aria-label="Comment" defaultValue={initial} maxLength={MAX_REVIEW_COMMENT} />
      <button type="submit">Save</button>
    </form>
  );
}
