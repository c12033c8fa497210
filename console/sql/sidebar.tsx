import { useState } from "preact/hooks";
import type { QueryLibrary, ViewList } from "../../collector/api/schemas/sql.ts";
import { get, select } from "../api.ts";
import { ErrorMessage, Loading } from "../components/status-messages.tsx";
import { type RequestState, useRequest } from "../hooks/use-request.ts";
import { appLocation, hrefOf } from "../state/location.ts";

export type Library = RequestState<QueryLibrary>;

/** The library's queries and the views' columns, beside the editor. */
export function Sidebar({ library }: { library: Library }) {
  const { query } = appLocation.value;
  const views = useRequest((signal) => get<ViewList>("views", signal), []);
  const range = { from: query.getAll("from"), to: query.getAll("to") };
  return (
    <aside class="card sidebar">
      <h2>Query library</h2>
      {library.error && <ErrorMessage {...library} />}
      {library.value?.queries.map(({ name, description }) => (
        <a
          key={name}
          href={hrefOf("/sql", { query: name, ...range })}
          title={description}
          aria-current={query.get("query") === name}
        >
          {name}
        </a>
      ))}
      <h2>Views</h2>
      {views.error && <ErrorMessage {...views} />}
      {views.value?.views.map(({ name }) => (
        <View key={name} view={name} />
      ))}
    </aside>
  );
}

function View({ view }: { view: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{view}</summary>
      {isOpen && <Columns view={view} />}
    </details>
  );
}

function Columns({ view }: { view: string }) {
  const request = useRequest((signal) => select(`SELECT * FROM ${view} LIMIT 0`, {}, signal), [view]);
  if (!request.value) return request.error ? <ErrorMessage {...request} /> : <Loading />;
  return (
    <ul>
      {request.value.columns.map(({ name, type }) => (
        <li key={name} class="clip" title={type}>
          <code>{name}</code>
        </li>
      ))}
    </ul>
  );
}
