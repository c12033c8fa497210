import { useState } from "preact/hooks";
import { named } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { Icon } from "./icon.tsx";
import { Popover } from "./popover.tsx";
import { Empty, Failure, Loading } from "./status-messages.tsx";
import { line } from "./text.tsx";

interface Props {
  title: string;
  /** None means all. */
  chosen: string[];
  /** Called when the picker opens. */
  options(signal: AbortSignal): Promise<string[]>;
  onChange(names: string[]): void;
}

/** A filter: a choice of any number of names. */
export function Picker(props: Props) {
  const { title, chosen } = props;
  const label = (
    <>
      <span class="faint">{title}</span>
      {chosen.length > 0 && <span class="clip">{line(chosen.map(named).join(", "))}</span>}
      <Icon name="down" />
    </>
  );
  return (
    <Popover label={label} class={chosen.length > 0 ? "picker set" : "picker"}>
      {() => <Options {...props} />}
    </Popover>
  );
}

function Options({ title, chosen, options, onChange }: Props) {
  const request = useRequest(options, []);
  const [search, setSearch] = useState("");
  const [chosenAtFirst] = useState(chosen);
  const names = [...new Set([...(request.value ?? []), ...chosenAtFirst])];
  const matching = names.filter((name) => named(name).toLowerCase().includes(search.toLowerCase()));
  const toggle = (name: string) =>
    onChange(chosen.includes(name) ? chosen.filter((each) => each !== name) : [...chosen, name]);

  return (
    <>
      <input
        type="search"
        placeholder="Find…"
        aria-label={`Find: ${title}`}
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
        onKeyDown={({ key }) => key === "Enter" && matching[0] !== undefined && toggle(matching[0])}
      />
      <div class="options">
        {matching.map((name) => (
          <label key={name}>
            <input type="checkbox" checked={chosen.includes(name)} onChange={() => toggle(name)} />
            <span class="clip">{line(named(name))}</span>
          </label>
        ))}
        {request.error && <Failure of={request} />}
        {request.loading ? <Loading /> : matching.length === 0 && !request.error && <Empty>Nothing to choose.</Empty>}
      </div>
      <button type="button" class="link" onClick={() => onChange([])}>
        Show all
      </button>
    </>
  );
}
