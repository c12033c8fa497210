import type { ConversationList, ConversationSummary } from "../../collector/api/schemas/conversations.ts";
import type { Dashboard } from "../../collector/api/schemas/dashboards.ts";
import { formatTime } from "../../src/input/time.ts";
import { get } from "../api.ts";
import { Notes } from "../breakdown/figures.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { Pagination } from "../components/pagination.tsx";
import { RangePicker } from "../components/range-picker.tsx";
import { rowLink } from "../components/row-link.ts";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { shortText } from "../components/text.tsx";
import { WholeRunCosts } from "../components/whole-run-costs.tsx";
import { count, plural } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { costOf } from "../run/totals.ts";
import { SelectionFilters, useRunSelection } from "../runs/use-run-selection.tsx";
import { WidenRange } from "../runs/widen-range.tsx";
import { appLocation, conversationHref, navigate } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";

const PAGE_SIZE = 50;

export function ConversationsPage({ overview }: { overview: Dashboard }) {
  const { timeRange, query, inputs } = useRunSelection();
  const offset = Number(appLocation.value.query.get("offset"));
  const request = useRequest(
    async (signal) =>
      query && {
        query,
        offset,
        list: await get<ConversationList>(`conversations?${query}&limit=${PAGE_SIZE}&offset=${offset}`, signal),
      },
    [...inputs, offset],
  );
  const list = request.value?.list;
  const open = (form: HTMLFormElement) => {
    const id = String(new FormData(form).get("id")).trim();
    if (id) navigate(conversationHref(id));
  };

  return (
    <div class="page">
      <PageHeader
        title="Conversations"
        note={
          list && `${plural(list.total, "conversation")} with a matching run. The figures cover all of their turns.`
        }
      >
        <RangePicker timeRange={timeRange} />
      </PageHeader>
      <form
        class="filters"
        onSubmit={(event) => {
          event.preventDefault();
          open(event.currentTarget);
        }}
      >
        <input
          name="id"
          class="wide"
          aria-label="Conversation id"
          placeholder="Open a conversation of any age by its id"
        />
        <button type="submit">Open</button>
      </form>
      <SelectionFilters overview={overview} timeRange={timeRange} />
      {request.error && <ErrorMessage {...request} />}
      {!list && request.loading && <Loading />}
      <Notes {...list} />
      {request.value && list && (
        <div class="card" aria-busy={request.loading}>
          {list.conversations.length > 0 ? (
            <ConversationTable conversations={list.conversations} />
          ) : (
            <Empty>
              No run that matches these filters has a conversation id. A run takes it from the span attribute{" "}
              <code>gen_ai.conversation.id</code> or <code>session.id</code>. <WidenRange />
            </Empty>
          )}
          {list.conversations.length > 0 && <WholeRunCosts filters={request.value.query} />}
          <Pagination
            offset={request.value.offset}
            pageSize={PAGE_SIZE}
            shown={list.conversations.length}
            total={list.total}
            noun="conversation"
          />
        </div>
      )}
    </div>
  );
}

function ConversationTable({ conversations }: { conversations: ConversationSummary[] }) {
  const { zone } = preferences.value;
  return (
    <div class="scroll">
      <table class="groups">
        <thead>
          <tr>
            <th>Conversation</th>
            <th>User</th>
            <th>Agents</th>
            <th>Started</th>
            <th>Last activity</th>
            <th class="number">Turns</th>
            <th class="number">Failed</th>
            <th class="number">Suspect</th>
            <th class="number">Cost</th>
          </tr>
        </thead>
        <tbody>
          {conversations.map((each) => {
            const href = conversationHref(each.conversation_id);
            return (
              <tr key={each.conversation_id} {...rowLink(href)}>
                <td>
                  <a href={href}>{shortText(each.conversation_id)}</a>{" "}
                  {each.sampled && <span class="tag">sampled</span>}
                </td>
                <td class="names">{shortText(each.user_id)}</td>
                <td class="names">{shortText(each.agents.join(", "))}</td>
                <td>{formatTime(each.started_at, zone)}</td>
                <td>{formatTime(each.ended_at, zone)}</td>
                <td class="number">{count(each.runs)}</td>
                <td class={each.failed_runs > 0 ? "number critical" : "number faint"}>{count(each.failed_runs)}</td>
                <td class={each.suspect_runs > 0 ? "number warning" : "number faint"}>{count(each.suspect_runs)}</td>
                <td class="number">{costOf(each)}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
