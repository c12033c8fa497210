/** The trace's spans that are not steps: their switch, their rows' data and their details. */

import type { Run } from "../../collector/api/schemas/runs.ts";
import type { OtherSpan, OtherSpans } from "../../collector/api/schemas/spans.ts";
import { get } from "../api.ts";
import { Icon } from "../components/icon.tsx";
import { ScrollBox } from "../components/scroll-box.tsx";
import { ErrorMessage } from "../components/status-messages.tsx";
import { shortText, TextBlock } from "../components/text.tsx";
import { count, format, plural } from "../format.ts";
import { type RequestState, useRequest } from "../hooks/use-request.ts";
import { appLocation, replaceQuery } from "../state/location.ts";
import { seesContent } from "../state/session.ts";
import { Properties } from "./properties.tsx";
import { Section, SpanAttributesLink } from "./step-view.tsx";

export type SpansRequest = RequestState<OtherSpans | undefined>;

export const areSpansShown = (): boolean => seesContent() && appLocation.value.query.get("spans") === "true";
export const toggleSpans = (): void => replaceQuery({ spans: areSpansShown() ? undefined : "true" });

export function useOtherSpans({ analysed_at }: Run, id: string): SpansRequest {
  const isShown = areSpansShown();
  const request = useRequest(
    async (signal) => (isShown ? get<OtherSpans>(`runs/${encodeURIComponent(id)}/spans`, signal) : undefined),
    [id, analysed_at, isShown],
  );
  return isShown ? request : { loading: false, retry: request.retry };
}

function noteOn({ value, loading }: SpansRequest): string {
  if (!value) return loading ? "Loading the other spans…" : "";
  if (value.expired) return "The spans of this run were deleted at the end of their retention period.";
  if (value.total === 0) return "This trace has no other spans. They come from your HTTP and database instrumentation.";
  return value.total > value.spans.length
    ? `Of ${plural(value.total, "other span")}, the ${count(value.spans.length)} that failed or took longest are shown.`
    : "";
}

export function SpansStatus({ request }: { request: SpansRequest }) {
  if (request.error) return <ErrorMessage {...request} />;
  const note = noteOn(request);
  return note ? (
    <p class="spans-status faint" role="status">
      {note}
    </p>
  ) : null;
}

export function SpanView({ span, run }: { span: OtherSpan; run: Run }) {
  return (
    <ScrollBox class="step-details">
      <h2 class="kind-span">
        <Icon name={span.category} />
        <span class="clip">{shortText(span.name)}</span>
        <span class="faint">{span.category === "other" ? "span" : `${span.category} span`}</span>
      </h2>
      <Properties
        items={[
          ["Duration", format(span.duration_ms, "ms")],
          ["Outcome", span.failed ? "error" : "ok"],
          ["Service", span.service],
        ]}
      />
      {span.error && (
        <Section title="Error">
          <TextBlock code text={span.error} />
        </Section>
      )}
      {span.category === "database" && span.summary && (
        <Section title="Query">
          <TextBlock code text={span.summary} />
        </Section>
      )}
      {Object.keys(span.attributes).length > 0 && (
        <Section title="Attributes">
          <Properties items={Object.entries(span.attributes)} />
        </Section>
      )}
      <p class="faint">
        {span.omitted_attributes > 0 && `This list leaves out ${plural(span.omitted_attributes, "attribute")}. `}
        <SpanAttributesLink run={run} spanId={span.span_id} />
      </p>
    </ScrollBox>
  );
}
