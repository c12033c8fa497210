import { useState } from "preact/hooks";
import type { AttributeKeys } from "../../collector/api/schemas/attributes.ts";
import type { Range } from "../../src/input/time.ts";
import { byAttribute, DIMENSIONS, dimensionTitle } from "../../src/runs/dimensions.ts";
import { get } from "../api.ts";
import { Icon } from "../components/icon.tsx";
import { Popover } from "../components/popover.tsx";
import { ErrorMessage, Loading } from "../components/status-messages.tsx";
import { shortText } from "../components/text.tsx";
import { useRequest } from "../hooks/use-request.ts";
import { currentHref, navigate } from "../state/location.ts";

export function DimensionPicker({ by, range }: { by: string; range: Range | undefined }) {
  const label = (
    <>
      <span class="faint">Group by</span>
      <strong class="clip">{shortText(dimensionTitle(by))}</strong>
      <Icon name="down" />
    </>
  );
  return (
    <Popover label={label} class="picker set">
      {(close) => <Options range={range} close={close} />}
    </Popover>
  );
}

function Options({ range, close }: { range: Range | undefined; close(): void }) {
  const keys = useRequest(
    async (signal) => range && get<AttributeKeys>(`attributes?from=${range.from}&to=${range.to}`, signal),
    [],
  );
  const [search, setSearch] = useState("");
  const typed = search.trim();
  const known = [...Object.keys(DIMENSIONS), ...(keys.value?.keys ?? []).map(({ key }) => byAttribute(key))];
  const matching = known.filter((by) => dimensionTitle(by).toLowerCase().includes(typed.toLowerCase()));
  // The suggestions may lack a rare key.
  const offered =
    typed === "" || matching.some((by) => dimensionTitle(by) === typed) ? matching : [...matching, byAttribute(typed)];
  const choose = (by: string) => {
    navigate(currentHref({ by }));
    close();
  };

  return (
    <>
      <input
        type="search"
        placeholder="Search, or type an attribute's key…"
        aria-label="Search what to group by"
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || offered[0] === undefined) return;
          // The focus returns to the button, which the same key press would open again.
          event.preventDefault();
          choose(offered[0]);
        }}
      />
      <div class="options tall">
        {offered.map((by) => (
          <button key={by} type="button" onClick={() => choose(by)}>
            <span class="clip">{shortText(dimensionTitle(by))}</span>
            {!Object.hasOwn(DIMENSIONS, by) && <span class="faint">attribute</span>}
          </button>
        ))}
        {keys.error && <ErrorMessage {...keys} />}
        {keys.loading && <Loading />}
      </div>
    </>
  );
}
