import type { JudgeStatus } from "../../collector/api/schemas/judge.ts";
import { get } from "../api.ts";
import { SEVERITY_CLASSES } from "../components/badges.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { TextWithCode } from "../components/text.tsx";
import { format, usd } from "../format.ts";
import { useRequest, useTick } from "../hooks/use-request.ts";
import { hrefOf } from "../state/location.ts";
import { Calls, Days } from "./judge-tables.tsx";

type Judge = NonNullable<JudgeStatus["judge"]>;

const WAITING = {
  budget: "Runs are waiting, because what is left of today's budget is too little or is kept for failed runs.",
  endpoint: "Runs are waiting, because the last call failed. The judge tries again after a pause.",
};

export function JudgePage() {
  const request = useRequest((signal) => get<JudgeStatus>("judge", signal), [], useTick(30_000));
  const status = request.value;
  return (
    <div class="page">
      <PageHeader title="Judge" note="A model reads a few runs, and looks for what rules cannot see." />
      {request.error && <ErrorMessage {...request} />}
      {!status && request.loading && <Loading />}
      {status?.judge === null && (
        <div class="card">
          <Empty>
            <TextWithCode text="The judge is off, and no run is sent to a model. To turn it on, add `judge` with a `url` and a `model` to the config file." />
          </Empty>
        </div>
      )}
      {status?.judge && <Summary judge={status.judge} />}
      {status && status.days.length > 0 && (
        <>
          <Days days={status.days} />
          <Calls calls={status.calls} />
        </>
      )}
    </div>
  );
}

function Summary({ judge }: { judge: Judge }) {
  const { model, has_price, sample, daily_budget_usd, charged_today_usd, waiting_for, questions } = judge;
  return (
    <>
      <p>
        <strong>{model}</strong> reads each failed run without a cause, and {format(sample, "ratio")} of the other runs.
        It has used <strong>{usd(charged_today_usd)}</strong> of today's {usd(daily_budget_usd)}.{" "}
        {waiting_for && WAITING[waiting_for]}{" "}
        {!has_price && (
          <TextWithCode text="The model has no known price, so the budget assumes a high one. Add it to `prices` in the config file." />
        )}
      </p>
      <section class="alert-section" aria-label="Questions">
        <h2>Questions</h2>
        <div class="card">
          <dl class="judge-questions">
            {questions.map(({ label, ask, severity, agents }) => (
              <div key={label}>
                <dt>
                  <a class={`tag ${SEVERITY_CLASSES[severity]}`} href={hrefOf("/runs", { label })}>
                    {label}
                  </a>
                </dt>
                <dd>
                  {ask} {agents && <span class="faint">Only for {agents.join(", ")}.</span>}
                </dd>
              </div>
            ))}
          </dl>
        </div>
      </section>
    </>
  );
}
