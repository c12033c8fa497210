import type { ProblemDetail } from "../../collector/api/schemas/problems.ts";
import { formatTime } from "../../src/input/time.ts";
import { get } from "../api.ts";
import { ErrorMessage, Loading } from "../components/status-messages.tsx";
import { useRequest } from "../hooks/use-request.ts";
import { preferences } from "../state/preferences.ts";
import { RuledOutList, Verdict } from "./claims.tsx";

/** A diagnosis takes longer than the rest of a problem's page, so it has a request of its own. */
export function ProblemCause({ detail, selection }: { detail: ProblemDetail; selection: URLSearchParams }) {
  const path = `problems/${detail.problem.problem_id}?${selection}&diagnose=true`;
  const request = useRequest((signal) => get<ProblemDetail>(path, signal), [path]);
  if (request.error) return <ErrorMessage {...request} />;
  if (!request.value) return <Loading />;
  const { diagnosis } = request.value;
  if (!diagnosis) return <p class="faint">Too few people have had this problem to say what causes it.</p>;
  const { onset, recovery } = diagnosis;
  const time = (iso: string) => formatTime(iso, preferences.value.zone);
  return (
    <div class="incident">
      <Verdict {...diagnosis} />
      <p class="faint">
        {onset
          ? `It became more common at ${time(onset)}${recovery ? `, until ${time(recovery)}` : ""}.`
          : "No rise was found, so this is where it occurs at all times."}
      </p>
      <RuledOutList {...diagnosis} />
    </div>
  );
}
