import type { ComponentChildren } from "preact";
import { shortText } from "../components/text.tsx";
import { UNKNOWN } from "../format.ts";

/** A property with an empty or false value does not apply, and is not shown. */
export type Property = [title: string, value: ComponentChildren];

export function Properties({ items }: { items: Property[] }) {
  return (
    <dl class="properties">
      {items
        .filter(([, value]) => value || value === 0)
        .map(([title, value]) => (
          <div key={title}>
            <dt>{title}</dt>
            <dd class={value === UNKNOWN ? "faint" : ""}>
              {value === UNKNOWN ? "unknown" : typeof value === "string" ? shortText(value) : value}
            </dd>
          </div>
        ))}
    </dl>
  );
}
