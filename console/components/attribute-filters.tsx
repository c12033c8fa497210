/** The filter `where`: a picker for each attribute key in the URL, and one that adds a key. */
import { useState } from "preact/hooks";
import type { AttributeKeys, AttributeValues } from "../../collector/api/schemas/attributes.ts";
import { MAX_KEY_LENGTH, MAX_VALUE_LENGTH } from "../../src/contract/run-attributes.ts";
import { groupWhere } from "../../src/runs/attribute-filter.ts";
import { get } from "../api.ts";
import { count, nameOrNone, plural } from "../format.ts";
import { type RequestState, useRequest } from "../hooks/use-request.ts";
import { appLocation, currentHref, navigate } from "../state/location.ts";
import { Icon } from "./icon.tsx";
import { Popover } from "./popover.tsx";
import { Empty, ErrorMessage, Loading } from "./status-messages.tsx";
import { shortText } from "./text.tsx";

/** The time range and the filters of the runs that suggestions come from, as parameters of the list of runs. */
type Scope = URLSearchParams;

const selection = (): Map<string, string[]> => groupWhere(appLocation.value.query.getAll("where"));

function select(key: string, values: string[]): void {
  const where = [...selection().set(key, values)].flatMap(([each, chosen]) =>
    chosen.map((value) => `${each}=${value}`),
  );
  navigate(currentHref({ where, offset: undefined }));
}

export function AttributeFilters({ scope }: { scope: Scope }) {
  const addLabel = (
    <>
      <span class="faint">Attribute</span>
      <Icon name="down" />
    </>
  );
  return (
    <>
      <Popover label={addLabel} class="picker">
        {() => <NewFilter scope={scope} />}
      </Popover>
      {[...selection()].map(([key, values]) => {
        const label = (
          <>
            <span class="faint clip">{shortText(key)}</span>
            <span class="clip">{shortText(values.map(nameOrNone).join(", "))}</span>
            <Icon name="down" />
          </>
        );
        return (
          <Popover key={key} label={label} class="picker set">
            {() => <Values name={key} scope={scope} />}
          </Popover>
        );
      })}
    </>
  );
}

function useSuggestions<Reply>(path: string, scope: Scope, more: Record<string, string>): RequestState<Reply> {
  const query = new URLSearchParams([...scope, ...Object.entries(more)]);
  // The list must not change under the pointer when a value is ticked or the time range moves on.
  return useRequest((signal) => get<Reply>(`${path}?${query}`, signal), [more]);
}

function Status({ request, isEmpty }: { request: RequestState<{ truncated: boolean }>; isEmpty: boolean }) {
  if (request.error) return <ErrorMessage {...request} />;
  if (request.loading) return <Loading />;
  if (request.value?.truncated) return <p class="faint">There are more. Type to find them.</p>;
  return isEmpty ? <Empty>The runs that match the other filters have no attributes.</Empty> : null;
}

/** What was typed is offered too, because the runs that have it may be outside the time range or the other filters. */
const withTyped = (names: string[], typed: string): string[] => [...new Set(typed === "" ? names : [...names, typed])];

const includes = (name: string, typed: string): boolean => name.toLowerCase().includes(typed.toLowerCase());

function NewFilter({ scope }: { scope: Scope }) {
  const [key, setKey] = useState<string>();
  return key === undefined ? <Keys scope={scope} onChoose={setKey} /> : <Values name={key} scope={scope} />;
}

function Keys({ scope, onChoose }: { scope: Scope; onChoose(key: string): void }) {
  const [typed, setTyped] = useState("");
  const request = useSuggestions<AttributeKeys>("attributes", scope, { contains: typed });
  const suggested = new Map(request.value?.keys.map(({ key, values }) => [key, plural(values, "value")]));
  const keys = withTyped([...suggested.keys()], typed).filter((key) => includes(key, typed) && !key.includes("="));
  return (
    <>
      <input
        type="search"
        placeholder="Search, or type a key…"
        aria-label="Search the attribute keys"
        maxLength={MAX_KEY_LENGTH}
        onInput={(event) => setTyped(event.currentTarget.value.trim())}
        onKeyDown={({ key }) => key === "Enter" && keys[0] !== undefined && onChoose(keys[0])}
      />
      <div class="options">
        {keys.map((key) => (
          <button key={key} type="button" onClick={() => onChoose(key)}>
            <span class="clip">{shortText(key)}</span>
            <span class="faint note">{suggested.get(key)}</span>
          </button>
        ))}
        <Status request={request} isEmpty={keys.length === 0} />
      </div>
    </>
  );
}

const focusOnce = (input: HTMLInputElement | null): void => input?.focus({ preventScroll: true });

function Values({ name, scope }: { name: string; scope: Scope }) {
  const [typed, setTyped] = useState("");
  const selected = selection().get(name) ?? [];
  const [initiallySelected] = useState(selected);
  const request = useSuggestions<AttributeValues>("attributes/values", scope, { key: name, contains: typed });
  const suggested = new Map(request.value?.values.map(({ value, runs }) => [value, count(runs)]));
  const values = withTyped([...suggested.keys(), ...initiallySelected, ...selected], typed).filter((value) =>
    includes(value, typed),
  );
  const toggle = (value: string) =>
    select(name, selected.includes(value) ? selected.filter((each) => each !== value) : [...selected, value]);
  return (
    <>
      <input
        ref={focusOnce}
        type="search"
        placeholder={`Search ${name}…`}
        aria-label={`Search the values of ${name}`}
        maxLength={MAX_VALUE_LENGTH}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onKeyDown={({ key }) =>
          key === "Enter" && values[0] !== undefined && toggle(typed !== "" && suggested.has(typed) ? typed : values[0])
        }
      />
      <div class="options">
        {values.map((value) => (
          <label key={value}>
            <input type="checkbox" checked={selected.includes(value)} onChange={() => toggle(value)} />
            <span class="clip">{shortText(nameOrNone(value))}</span>
            <span class="faint note">{suggested.get(value)}</span>
          </label>
        ))}
        <Status request={request} isEmpty={values.length === 0} />
      </div>
      <button type="button" class="link" onClick={() => select(name, [])}>
        Clear this filter
      </button>
    </>
  );
}
