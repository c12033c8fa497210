import type { Condition, Health } from "../../collector/api/schemas/health.ts";
import { formatTime } from "../../src/input/time.ts";
import { getStatus } from "../api.ts";
import { TextWithCode } from "../components/text.tsx";
import { type RequestState, useRequest, useTick } from "../hooks/use-request.ts";
import { preferences } from "../state/preferences.ts";

const KINDS: Record<Condition["kind"], { tone: string; tag: string; effect?: string }> = {
  refusal: { tone: "critical", tag: "Action needed", effect: "New runs are not being stored." },
  outage: { tone: "critical", tag: "Outage", effect: "New runs are not being stored for now." },
  warning: { tone: "warning", tag: "Warning" },
};

/** Every page asks, so one that does not refresh by itself also notices a collector that has stopped answering. */
export const useHealth = (): RequestState<Health> =>
  useRequest((signal) => getStatus("health", signal), [], useTick(10_000));

export const isBlocking = ({ kind }: Condition): boolean => kind !== "warning";

/** The element is there even when it is empty, so that a screen reader announces what appears in it. */
export function HealthBanner({ conditions }: { conditions: Condition[] }) {
  const isSpooling = conditions.some(isBlocking) && !conditions.some(({ cause }) => cause === "spool_full");
  return (
    <section class="health" aria-label="Collector health" aria-live="polite">
      {conditions.map(({ cause, kind, message, advice, since }, index) => (
        <div key={cause} class={`condition ${KINDS[kind].tone}`}>
          <span class={kind === "refusal" ? "tag solid critical" : `tag ${KINDS[kind].tone}`}>{KINDS[kind].tag}</span>
          <div>
            <p>
              {index === 0 && KINDS[kind].effect && <strong>{KINDS[kind].effect} </strong>}
              <TextWithCode text={message} /> <TextWithCode text={advice} />
            </p>
            {index === 0 && isBlocking(conditions[0] as Condition) && (
              <p class="faint">
                Since {formatTime(since, preferences.value.zone)}. Figures and alerts may lack recent runs.
                {isSpooling && " The collector keeps the spans that it accepts in its spool."}
              </p>
            )}
          </div>
        </div>
      ))}
    </section>
  );
}
