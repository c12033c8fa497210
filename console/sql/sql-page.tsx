import { useLayoutEffect, useState } from "preact/hooks";
import { parseJson } from "../../src/otlp/attributes.ts";
import type { QueryDescription, QueryResult } from "../../src/reports/queries/library.ts";
import type { SqlResult } from "../../src/store/read-only-sql.ts";
import { get, post, select } from "../api.ts";
import { CopyLink } from "../components/copy-button.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { Failure, Loading } from "../components/status-messages.tsx";
import { useRequest } from "../hooks/use-request.ts";
import { type Changes, go, hrefOf, place } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { Results } from "./results.tsx";
import { type Library, Reference } from "./sidebar.tsx";

const FIRST_QUERY = `SELECT agent, first_cause, blame, count() AS runs, any(run_id) AS example_run
FROM runs
WHERE failed AND ended_at > now() - INTERVAL 1 DAY
GROUP BY agent, first_cause, blame
ORDER BY runs DESC`;

type Answer = SqlResult & Partial<QueryResult>;

/** The library's parameters that the address gives. */
function givenFor({ parameters }: QueryDescription): Record<string, string> {
  return Object.fromEntries([...place.value.query].filter(([key]) => parameters.some(({ name }) => name === key)));
}

async function execute(saved: QueryDescription | undefined, signal: AbortSignal): Promise<Answer> {
  const { query } = place.value;
  if (saved) return post(`queries/${saved.name}`, { params: givenFor(saved), zone: preferences.value.zone }, signal);
  if (query.has("query")) throw new Error(`The library has no query named ${query.get("query")}.`);
  const params = parseJson(query.get("params") ?? "{}");
  if (typeof params !== "object" || !params) throw new Error("The parameters must be a JSON object.");
  return select(query.get("sql") ?? FIRST_QUERY, params, signal);
}

/** The address holds the query that was run: `sql` with its `params`, or the name of the library's `query`. */
export function SqlPage() {
  const { query } = place.value;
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
  const answer = request.loading ? undefined : request.value || undefined;
  const run = (changes: Changes) => {
    go(hrefOf("/sql", changes));
    request.retry();
  };

  return (
    <div class="page">
      <PageHeader title="SQL" note="Read-only ClickHouse SQL">
        <CopyLink changes={saved && answer && { from: answer.result.from, to: answer.result.to }} />
      </PageHeader>
      <div class="sql">
        <div class="workbench">
          {saved && <Parameters key={saved.name} saved={saved} run={run} />}
          <Editor sql={saved ? (answer?.result.sql ?? saved.sql) : (query.get("sql") ?? FIRST_QUERY)} run={run} />
          {request.loading ? <Loading /> : request.error && <Failure of={{ error: request.error }} />}
          {answer && <Results {...answer} />}
        </div>
        <Reference library={library} />
      </div>
    </div>
  );
}

function Parameters({ saved, run }: { saved: QueryDescription; run(changes: Changes): void }) {
  const given = givenFor(saved);
  return (
    <form
      class="card parameters"
      key={JSON.stringify(given)}
      onSubmit={(event) => {
        event.preventDefault();
        run({ query: saved.name, ...(Object.fromEntries(new FormData(event.currentTarget)) as Changes) });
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

function Editor({ sql, run }: { sql: string; run(changes: Changes): void }) {
  const given = place.value.query.get("params") ?? undefined;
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
        rows={Math.min(place.value.query.has("query") ? 6 : 16, Math.max(6, text.split("\n").length + 1))}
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
