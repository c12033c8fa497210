import { useLayoutEffect, useState } from "preact/hooks";
import type { LibraryQuery, LibraryResult, SqlResult } from "../../collector/api/schemas/sql.ts";
import { parseJson } from "../../src/otlp/attributes.ts";
import { get, post, select } from "../api.ts";
import { CopyLink } from "../components/copy-button.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { ErrorMessage, Loading } from "../components/status-messages.tsx";
import { useRequest } from "../hooks/use-request.ts";
import { appLocation, hrefOf, navigate, type QueryChanges } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { Results } from "./results.tsx";
import { type Library, Sidebar } from "./sidebar.tsx";

const EXAMPLE_QUERY = `SELECT agent, first_cause, blame, count() AS runs, any(run_id) AS example_run
FROM runs
WHERE failed AND ended_at > now() - INTERVAL 1 DAY
GROUP BY agent, first_cause, blame
ORDER BY runs DESC`;

type QueryResult = SqlResult & Partial<LibraryResult>;

/** The values in the URL for a library query's parameters. */
function paramsFromUrl({ parameters }: LibraryQuery): Record<string, string> {
  return Object.fromEntries(
    [...appLocation.value.query].filter(([key]) => parameters.some(({ name }) => name === key)),
  );
}

async function execute(saved: LibraryQuery | undefined, signal: AbortSignal): Promise<QueryResult> {
  const { query } = appLocation.value;
  if (saved)
    return post(`queries/${saved.name}`, { params: paramsFromUrl(saved), zone: preferences.value.zone }, signal);
  if (query.has("query")) throw new Error(`The library has no query named ${query.get("query")}.`);
  const params = parseJson(query.get("params") ?? "{}");
  if (typeof params !== "object" || !params) throw new Error("The parameters must be a JSON object.");
  return select(query.get("sql") ?? EXAMPLE_QUERY, params, signal);
}

/** The URL holds the query that was run: either `sql` and `params`, or the name of a library query in `query`. */
export function SqlPage() {
  const { query } = appLocation.value;
  const library: Library = useRequest((signal) => get("queries", signal), []);
  const saved = library.value?.queries.find(({ name }) => name === query.get("query"));
  const isReady = !query.has("query") || !library.loading;
  const request = useRequest(
    async (signal) => {
      const startedAt = performance.now();
      return isReady && { result: await execute(saved, signal), ms: performance.now() - startedAt };
    },
    [String(query), isReady],
  );
  const response = request.loading ? undefined : request.value || undefined;
  const run = (changes: QueryChanges) => {
    navigate(hrefOf("/sql", changes));
    request.retry();
  };

  return (
    <div class="page">
      <PageHeader title="SQL" note="Run read-only ClickHouse SQL on your runs, steps and spans.">
        <CopyLink changes={saved && response && { from: response.result.from, to: response.result.to }} />
      </PageHeader>
      <div class="sql">
        <div class="query-area">
          {saved && <Parameters key={saved.name} saved={saved} run={run} />}
          <Editor sql={saved ? (response?.result.sql ?? saved.sql) : (query.get("sql") ?? EXAMPLE_QUERY)} run={run} />
          {request.loading ? <Loading /> : request.error && <ErrorMessage error={request.error} />}
          {response && <Results {...response} />}
        </div>
        <Sidebar library={library} />
      </div>
    </div>
  );
}

function Parameters({ saved, run }: { saved: LibraryQuery; run(changes: QueryChanges): void }) {
  const given = paramsFromUrl(saved);
  return (
    <form
      class="card parameters"
      key={JSON.stringify(given)}
      onSubmit={(event) => {
        event.preventDefault();
        run({ query: saved.name, ...(Object.fromEntries(new FormData(event.currentTarget)) as QueryChanges) });
      }}
    >
      <p>
        <strong>{saved.name}</strong> <span class="faint">{saved.description}</span>
      </p>
      {saved.parameters.map(({ name, description, default: fallback }) => (
        <label key={name} class="field" title={description}>
          {name}
          <input name={name} required={fallback === null} defaultValue={given[name] ?? String(fallback ?? "")} />
        </label>
      ))}
      <button type="submit" class="primary">
        Apply
      </button>
    </form>
  );
}

function Editor({ sql, run }: { sql: string; run(changes: QueryChanges): void }) {
  const given = appLocation.value.query.get("params") ?? undefined;
  const [text, setText] = useState(sql);
  const [params, setParams] = useState(given);
  useLayoutEffect(() => setText(sql), [sql]);
  useLayoutEffect(() => setParams(given), [given]);
  const submit = (event: Event) => {
    event.preventDefault();
    run({ sql: text, params: params || undefined });
  };

  return (
    <form class="card editor" onSubmit={submit}>
      <textarea
        aria-label="Query"
        spellcheck={false}
        autocapitalize="off"
        rows={Math.min(appLocation.value.query.has("query") ? 6 : 16, Math.max(6, text.split("\n").length + 1))}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(event)}
      />
      <div class="toolbar">
        <button type="submit" class="primary">
          Run
        </button>
        <span class="faint">
          <kbd>Ctrl</kbd> <kbd>Enter</kbd>
        </span>
        {(params || /\{\w+:/.test(text)) && (
          <input
            class="wide"
            aria-label="Parameters, as JSON"
            placeholder='Parameters, such as {"agent": "support"}'
            value={params ?? ""}
            onInput={(event) => setParams(event.currentTarget.value)}
          />
        )}
      </div>
    </form>
  );
}
