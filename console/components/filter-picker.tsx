import { useState } from "preact/hooks";
import type { MAX_OPTIONS as QUERIES_MAX_OPTIONS } from "../../dashboards/definition.ts";
import { spellingKey } from "../../src/input/label-spelling.ts";
import { nameOrNone } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { Icon } from "./icon.tsx";
import { Popover } from "./popover.tsx";
import { Empty, ErrorMessage, Loading } from "./status-messages.tsx";
import { shortText } from "./text.tsx";

/** Its type keeps it equal to the limit of the queries that give the names. */
const MAX_OPTIONS: typeof QUERIES_MAX_OPTIONS = 500;

interface Props {
  title: string;
  /** An empty list means all values. */
  selected: string[];
  /** Called when the picker opens. */
  options(signal: AbortSignal): Promise<string[]>;
  onChange(names: string[]): void;
}

/** A multi-select filter with a search box. */
export function FilterPicker(props: Props) {
  const { title, selected } = props;
  const label = (
    <>
      <span class="faint">{title}</span>
      {selected.length > 0 && <span class="clip">{shortText(selected.map(nameOrNone).join(", "))}</span>}
      <Icon name="down" />
    </>
  );
  return (
    <Popover label={label} class={selected.length > 0 ? "picker set" : "picker"}>
      {() => <Options {...props} />}
    </Popover>
  );
}

function Options({ title, selected, options, onChange }: Props) {
  const request = useRequest(options, []);
  const [search, setSearch] = useState("");
  const [initiallySelected] = useState(selected);
  const names = [...new Set([...(request.value ?? []), ...initiallySelected])];
  const matching = names.filter((name) => spellingKey(nameOrNone(name)).includes(spellingKey(search)));
  const toggle = (name: string) =>
    onChange(selected.includes(name) ? selected.filter((each) => each !== name) : [...selected, name]);

  return (
    <>
      <input
        type="search"
        placeholder="Search…"
        aria-label={`Search the values of ${title}`}
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
        onKeyDown={({ key }) => key === "Enter" && matching[0] !== undefined && toggle(matching[0])}
      />
      <div class="options">
        {matching.map((name) => (
          <label key={name}>
            <input type="checkbox" checked={selected.includes(name)} onChange={() => toggle(name)} />
            <span class="clip">{shortText(nameOrNone(name))}</span>
          </label>
        ))}
        {request.error && <ErrorMessage {...request} />}
        {request.loading ? (
          <Loading />
        ) : (
          matching.length === 0 && !request.error && <Empty>There are no matching values.</Empty>
        )}
      </div>
      {request.value?.length === MAX_OPTIONS && (
        <p class="faint">
          Only the {MAX_OPTIONS} most common values are listed. Shorten the time range to find others.
        </p>
      )}
      <button type="button" class="link" onClick={() => onChange([])}>
        Clear this filter
      </button>
    </>
  );
}
