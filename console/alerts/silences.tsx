import { useState } from "preact/hooks";
import type { Silence, SilenceList } from "../../collector/api/schemas/silences.ts";
import { formatTime } from "../../src/input/time.ts";
import { silenceHref } from "../../src/output/alert-links.ts";
import { remove } from "../api.ts";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { escapeInvisible } from "../components/text.tsx";
import { plural } from "../format.ts";
import type { RequestState } from "../hooks/use-request.ts";
import { preferences } from "../state/preferences.ts";
import { mayWrite, needsWrite } from "../state/session.ts";
import { LabelList } from "./labels.tsx";

function SilenceItem({ silence, onChange }: { silence: Silence; onChange(): void }) {
  const { id, state, match, comment, created_by, ended_by, starts_at, ends_at } = silence;
  const [error, setError] = useState<string>();
  const time = (iso: string) => formatTime(iso, preferences.value.zone);
  const end = () => remove(`silences/${id}`).then(onChange, (thrown: Error) => setError(thrown.message));
  return (
    <li>
      <span class={`result ${state === "active" ? "active" : ""}`}>{state}</span>
      <LabelList labels={Object.entries(match)} />
      <span class="action">
        {!mayWrite() ? null : state === "active" ? (
          <button type="button" onClick={end}>
            End now
          </button>
        ) : (
          <a href={silenceHref(match)}>Silence again</a>
        )}
      </span>
      <p>
        {escapeInvisible(comment || "No reason was given.")}{" "}
        <span class="faint">
          By {escapeInvisible(created_by)}, from {time(starts_at)} until {time(ends_at)}.
          {ended_by && ` Ended early by ${escapeInvisible(ended_by)}.`}
        </span>
      </p>
      {error && <ErrorMessage error={error} />}
    </li>
  );
}

export function Silences({ silences, onChange }: { silences: RequestState<SilenceList>; onChange(): void }) {
  const [showsEnded, setShowsEnded] = useState(false);
  const all = silences.value?.silences;
  const active = all?.filter(({ state }) => state === "active") ?? [];
  const ended = all?.filter(({ state }) => state === "ended") ?? [];
  return (
    <section class="alert-section" aria-label="Silences">
      <header>
        <h2>Silences</h2>
        {ended.length > 0 && (
          <button type="button" class="link" onClick={() => setShowsEnded(!showsEnded)}>
            {showsEnded ? "Hide" : "Show"} {plural(ended.length, "ended silence")}
          </button>
        )}
        {mayWrite() ? (
          <a href={silenceHref({})}>New silence</a>
        ) : (
          <span class="faint">{needsWrite("silence alerts")}</span>
        )}
      </header>
      <div class="card">
        {silences.error ? <ErrorMessage {...silences} /> : !all && <Loading />}
        {all && active.length === 0 && <Empty>No silence is active.</Empty>}
        <ul class="alert-list">
          {[...active, ...(showsEnded ? ended : [])].map((silence) => (
            <SilenceItem key={silence.id} silence={silence} onChange={onChange} />
          ))}
        </ul>
      </div>
    </section>
  );
}
