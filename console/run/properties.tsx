import type { ComponentChildren } from "preact";
import { line } from "../components/text.tsx";
import { UNKNOWN } from "../format.ts";

/** One without a value does not apply, and is left out. */
export type Fact = [title: string, value: ComponentChildren];

export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value || value === 0)
        .map(([title, value]) => (
          <div key={title}>
            <dt>{title}</dt>
            <dd class={value === UNKNOWN ? "faint" : ""}>
              {value === UNKNOWN ? "unknown" : typeof value === "string" ? line(value) : value}
            </dd>
          </div>
        ))}
    </dl>
  );
}
