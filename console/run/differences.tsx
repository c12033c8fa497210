import type { Difference } from "../../collector/api/schemas/steps.ts";
import { ScrollBox } from "../components/scroll-box.tsx";
import { shortText, TextBlock } from "../components/text.tsx";

const STATES = ["before", "expected", "after"] as const;

/** The fields that a state check found wrong. */
export function Differences({ differences }: { differences: Difference[] }) {
  return (
    <ScrollBox>
      <table class="differences">
        <thead>
          <tr>
            <th>Field</th>
            <th>Before</th>
            <th>Expected</th>
            <th>After</th>
          </tr>
        </thead>
        <tbody>
          {differences.map((difference) => {
            // A difference always has a value on one side, unless the sender withheld them all.
            const placeholder = STATES.some((state) => state in difference) ? "absent" : "not captured";
            return (
              <tr key={difference.path}>
                <td>
                  <code>{shortText(difference.path || "(the whole state)")}</code>
                  <p class="faint">{difference.kind}</p>
                </td>
                {STATES.map((state) => (
                  <td key={state} class={state}>
                    {state in difference ? (
                      <TextBlock code text={JSON.stringify(difference[state])} />
                    ) : (
                      <span class="faint">{placeholder}</span>
                    )}
                  </td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
    </ScrollBox>
  );
}
