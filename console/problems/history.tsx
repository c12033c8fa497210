/** What people have said about a problem, and the controls with which they say more. */

import { useState } from "preact/hooks";
import type { Problem, ProblemDetail } from "../../collector/api/schemas/problems.ts";
import { ErrorMessage } from "../components/status-messages.tsx";
import { shortText, TextBlock } from "../components/text.tsx";
import { mayWrite, needsWrite } from "../state/session.ts";
import { TimeAgo } from "./problem-parts.tsx";
import { changesStatus, type ProblemChange, STATUS_ACTIONS, useStatusChange } from "./use-status-change.ts";

const VERBS = { resolved: "Resolved", ignored: "Ignored", open: "Reopened" };
/** The API returns at most this many events. */
const MAX_EVENTS = 200;

export function StatusButtons({ problem, onChanged }: { problem: Problem; onChanged(): void }) {
  const { save, isSaving, error } = useStatusChange();
  return (
    <>
      {error && <ErrorMessage error={error} />}
      {STATUS_ACTIONS.filter(({ status }) => changesStatus(status, problem.status)).map(({ status, title, hint }) => (
        <button
          key={status}
          type="button"
          class={status === "resolved" ? "primary" : ""}
          title={mayWrite() ? hint : needsWrite("change a status")}
          disabled={isSaving || !mayWrite()}
          onClick={async () => (await save([problem.problem_id], { status })) && onChanged()}
        >
          {title}
        </button>
      ))}
    </>
  );
}

function CommentForm({ problem, onChanged }: { problem: Problem; onChanged(): void }) {
  const { save, isSaving, error } = useStatusChange();
  const [comment, setComment] = useState("");
  const isDisabled = isSaving || comment.trim() === "";
  const submit = async (change: ProblemChange = {}) => {
    if (isDisabled || !(await save([problem.problem_id], { ...change, comment }))) return;
    setComment("");
    onChanged();
  };

  return (
    <>
      <textarea
        rows={2}
        aria-label="Comment"
        placeholder="Add a comment, such as a link to the ticket"
        value={comment}
        onInput={({ currentTarget }) => setComment(currentTarget.value)}
        onKeyDown={({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && submit()}
      />
      <div class="filters">
        <button type="button" disabled={isDisabled} onClick={() => submit()}>
          Comment
        </button>
        {problem.status !== "resolved" && (
          <button type="button" disabled={isDisabled} onClick={() => submit({ status: "resolved" })}>
            Comment and resolve
          </button>
        )}
      </div>
      {error && <ErrorMessage error={error} />}
    </>
  );
}

export function History({ detail: { problem, history }, onChanged }: { detail: ProblemDetail; onChanged(): void }) {
  return (
    <>
      {mayWrite() ? (
        <CommentForm problem={problem} onChanged={onChanged} />
      ) : (
        <p class="faint">{needsWrite("comment or change the status")}</p>
      )}
      <ol class="history">
        {problem.status === "regressed" && (
          <li>
            <strong class="critical">Regressed.</strong> A live run that started after it was resolved has it again.
          </li>
        )}
        {history.map(({ at, by, status, comment: text }, index) => (
          <li key={index}>
            <strong>{status ? VERBS[status] : "Comment"}</strong> {by && `by ${shortText(by)}`}{" "}
            <span class="faint">
              <TimeAgo time={at} />
            </span>
            {text && <TextBlock text={text} />}
          </li>
        ))}
        {history.length >= MAX_EVENTS && <li class="faint">Earlier changes and comments are not shown.</li>}
        <li>
          <strong>First seen</strong> {problem.first_release && `in ${shortText(problem.first_release)}`}{" "}
          <span class="faint">
            <TimeAgo time={problem.first_seen} />
          </span>
        </li>
      </ol>
    </>
  );
}
