import type { LibraryResult, SqlResult } from "../../collector/api/schemas/sql.ts";
import { quoteLongNumbers } from "../../src/input/exact-numbers.ts";
import { parseRange } from "../../src/input/time.ts";
import { parseJson } from "../../src/otlp/attributes.ts";
import { consoleUrl, get, post } from "../api.ts";
import { Notes } from "../breakdown/figures.tsx";
import { CopyButton } from "../components/copy-button.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { useRequest } from "../hooks/use-request.ts";
import { absoluteRange } from "../state/filters.ts";
import { useEntryState } from "../state/history-entry.ts";
import { appLocation, hrefOf, navigate, type QueryChanges } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { QueryForm } from "./query-form.tsx";
import {
  inputFromUrl,
  parametersIn,
  type QueryInput,
  type Template,
  templateOf,
  urlOf,
  valuesOf,
} from "./query-input.ts";
import { Results } from "./results.tsx";
import { type Library, Sidebar } from "./sidebar.tsx";

type QueryResult = SqlResult & Partial<LibraryResult>;

async function execute(input: QueryInput, template: Template | undefined, signal: AbortSignal): Promise<QueryResult> {
  if (template) {
    const params = parametersIn(input, template).map((parameter) => {
      const values = valuesOf(input, parameter);
      return [parameter.name, parameter.type === "terms" ? values : values[0]];
    });
    const body = { sql: input.sql, params: Object.fromEntries(params), zone: preferences.value.zone };
    return post(`queries/${template.query.name}`, { ...body, exact_numbers: true }, signal);
  }
  const params = parseJson(quoteLongNumbers(input.params.trim() || "{}"));
  if (typeof params !== "object" || !params || Array.isArray(params))
    throw new Error('The parameters must be a JSON object, such as {"agent": "support"}.');
  return post("sql", { sql: input.sql, params, exact_numbers: true }, signal);
}

/** What the reader has yet to enter before the query can run. */
function missingFrom(input: QueryInput, template: Template | undefined): string | undefined {
  if (input.sql.trim() === "") return "Write a query, or choose one from the library.";
  const empty = parametersIn(input, template).find((each) => each.default === null && !valuesOf(input, each)[0]);
  return empty && `Fill in "${empty.name}" and press Run. ${empty.description}.`;
}

/** A library query's range as fixed times, so that a link shows the same data tomorrow. */
function fixedRange(input: QueryInput, template: Template | undefined, shown: QueryResult | undefined): QueryChanges {
  const parameters = parametersIn(input, template);
  const [from, to] = ["from", "to"].map((time) => parameters.find(({ name }) => name === time));
  if (!from || !to) return {};
  if (shown) return { from: shown.from, to: shown.to };
  try {
    const clock = { now: Date.now(), zone: preferences.value.zone };
    return absoluteRange(parseRange(valuesOf(input, from).join(), valuesOf(input, to).join(), clock));
  } catch {
    // The link then has the times as they were typed.
    return {};
  }
}

/** The URL holds the query that was run. What was typed since is a draft, which stays with the entry of the history. */
export function SqlPage() {
  const { query: url } = appLocation.value;
  const library: Library = useRequest((signal) => get("queries", signal), []);
  const template = templateOf(library.value?.queries ?? [], url.get("query"));
  const lacksTemplate = url.has("query") && !template;
  const submitted = inputFromUrl(url, template);
  const missing = missingFrom(submitted, template);
  const request = useRequest(
    async (signal) => {
      if (lacksTemplate || missing) return undefined;
      const startedAt = performance.now();
      return { result: await execute(submitted, template, signal), ms: performance.now() - startedAt };
    },
    [String(url), lacksTemplate],
  );
  const response = request.loading || request.error ? undefined : request.value;

  const [draft, setDraft] = useEntryState<QueryInput>("draft");
  const input = draft ?? submitted;
  const href = hrefOf("/sql", urlOf(input, template));
  const isChanged = href !== hrefOf("/sql", urlOf(submitted, template));
  const current = isChanged ? undefined : response?.result;
  const run = () => {
    setDraft(undefined);
    navigate(href);
    request.retry();
  };
  const link = () =>
    consoleUrl() + hrefOf("/sql", { ...urlOf(input, template), ...fixedRange(input, template, current) });

  return (
    <div class="page">
      <PageHeader title="SQL" note="Run read-only ClickHouse SQL on your runs, steps and spans.">
        <CopyButton label="Copy link" text={link} />
      </PageHeader>
      <div class="sql">
        <div class="query-area">
          <QueryForm input={input} template={template} onChange={setDraft} onRun={run}>
            {current?.sql && <CopyButton label="Copy SQL with its values" text={() => current.sql ?? ""} />}
            {isChanged && response && <span class="warning">The results are from before your changes.</span>}
          </QueryForm>
          {request.loading || library.loading ? <Loading /> : request.error && <ErrorMessage error={request.error} />}
          {lacksTemplate && library.value && (
            <ErrorMessage error={`The library has no query named "${url.get("query")}". Choose one from its list.`} />
          )}
          {missing && !lacksTemplate && <Empty>{missing}</Empty>}
          <Notes warnings={response?.result.warnings} />
          {response && <Results {...response} />}
        </div>
        <Sidebar library={library} />
      </div>
    </div>
  );
}
