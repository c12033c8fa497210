import type { Conversation, ConversationSummary } from "../../collector/api/schemas/conversations.ts";
import { formatTime } from "../../src/input/time.ts";
import { get } from "../api.ts";
import { Notes } from "../breakdown/figures.tsx";
import { CopyLink } from "../components/copy-button.tsx";
import { Icon } from "../components/icon.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { Pagination } from "../components/pagination.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { shortText } from "../components/text.tsx";
import { count, plural } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { Properties } from "../run/properties.tsx";
import { costOf } from "../run/totals.ts";
import { appLocation, conversationHref, hrefOf } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { Turns } from "./turns.tsx";

const PAGE_SIZE = 20;

export function ConversationPage({ id }: { id: string }) {
  const place = new URLSearchParams(
    [...appLocation.value.query].filter(([name]) => name === "offset" || name === "run"),
  );
  const request = useRequest(
    (signal) => get<Conversation>(`conversations/${encodeURIComponent(id)}?limit=${PAGE_SIZE}&${place}`, signal),
    [id, String(place)],
  );
  const { conversation, turns = [], offset = 0 } = request.value ?? {};
  const pages = conversation && (
    <Pagination
      offset={offset}
      pageSize={PAGE_SIZE}
      shown={turns.length}
      total={conversation.runs}
      noun="turn"
      withEnds
    />
  );

  return (
    <div class="page conversation-page">
      <PageHeader title="Conversation" note={shortText(id)}>
        <button type="button" aria-label="Refresh" title="Refresh" onClick={request.retry}>
          <Icon name="refresh" />
        </button>
        <CopyLink />
      </PageHeader>
      {request.error && <ErrorMessage {...request} />}
      {!conversation && request.loading && <Loading />}
      {conversation && (
        <>
          <Summary conversation={conversation} />
          {pages}
          <div aria-busy={request.loading}>
            {turns.length > 0 ? (
              <Turns key={offset} turns={turns} selected={place.get("run")} />
            ) : (
              <Empty>
                This page is past the last turn. <a href={conversationHref(id)}>Go to the first turn</a>
              </Empty>
            )}
          </div>
          {pages}
        </>
      )}
    </div>
  );
}

function Summary({ conversation }: { conversation: ConversationSummary }) {
  const { user_id, agents, started_at, ended_at, runs, failed_runs, suspect_runs, unpriced_calls, sampled } =
    conversation;
  const { zone } = preferences.value;
  const ofUser = hrefOf("/conversations", { user: user_id, from: started_at < daysAgo(30) ? started_at : "30d" });
  const notes = [
    unpriced_calls > 0 &&
      `The cost leaves out ${plural(unpriced_calls, "model call")} without a price or token counts, wholly or in part.`,
    sampled && "These traces are sampled, so turns may be missing. The figures cover only the stored turns.",
  ].filter((note) => typeof note === "string");
  return (
    <>
      <Properties
        items={[
          ["User", user_id && <a href={ofUser}>{shortText(user_id)}</a>],
          ["Agents", agents.join(", ")],
          ["Started", formatTime(started_at, zone)],
          ["Last activity", formatTime(ended_at, zone)],
          ["Turns", count(runs)],
          ["Failed", count(failed_runs)],
          ["Suspect", suspect_runs > 0 && count(suspect_runs)],
          ["Cost", costOf(conversation)],
        ]}
      />
      <Notes notes={notes} />
    </>
  );
}

const daysAgo = (days: number): string => new Date(Date.now() - days * 86_400_000).toISOString();
