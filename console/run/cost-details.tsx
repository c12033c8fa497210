import type { Step } from "../../collector/api/schemas/steps.ts";
import { ScrollBox } from "../components/scroll-box.tsx";
import { shortText } from "../components/text.tsx";
import { format, humanize } from "../format.ts";

const PART_NAMES = new Map([
  ["cache_read", "cached input"],
  ["cache_write", "cache writes"],
  ["cache_write_1h", "one-hour cache writes"],
  ["audio_cache_read", "cached audio"],
  ["image_cache_read", "cached images"],
  ["request", "fee per request"],
]);

const nameOf = (part: string): string => PART_NAMES.get(part) ?? shortText(humanize(part)).toLowerCase();

/** The parts are too small for the usual rounding, and would then not add up. */
const exactUsd = (usd: number): string => `$${usd.toLocaleString("en-US", { maximumFractionDigits: 6 })}`;

function reasonFor(missing: string, { service_tier }: Step): string {
  switch (missing) {
    case "service_tier":
      return `No price is known for the ${service_tier} tier, so the standard prices are used.`;
    case "media_tokens":
      return "The sender does not say how many tokens were audio, images or video, so all are priced as text.";
    case "other_tokens":
      return "The sender's total has more tokens than its input and output, and those are not priced.";
    default:
      return `No price is known for ${nameOf(missing)}${/_(?:in|out)put$/.test(missing) ? ", so it is priced as text" : ""}.`;
  }
}

/** Shows why a step cost what it did, and what its cost leaves out. */
export function CostDetails({ step }: { step: Step }) {
  const missing = (step.detail.cost_leaves_out ?? []) as string[];
  if (!step.cost_parts && missing.length === 0) return null;
  return (
    <details class="cost-details" open={missing.length > 0}>
      <summary>How the cost was calculated</summary>
      {step.cost_parts && (
        <ScrollBox>
          <table>
            <thead>
              <tr>
                <th>Part</th>
                <th>Count</th>
                <th>Price</th>
                <th>Cost</th>
              </tr>
            </thead>
            <tbody>
              {step.cost_parts.map(({ name, unit, count, rate, usd }) => (
                <tr key={`${unit} ${name}`}>
                  <td>{nameOf(name)}</td>
                  <td>{format(count, "count")}</td>
                  <td>
                    {rate === null ? "unknown" : `${exactUsd(rate)} per ${unit === "tokens" ? "million" : "1,000"}`}
                  </td>
                  <td>{usd === null ? "unknown" : (missing.includes(name) ? "≥ " : "") + exactUsd(usd)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </ScrollBox>
      )}
      {missing.map((name) => (
        <p key={name} class="faint">
          {reasonFor(name, step)}
        </p>
      ))}
    </details>
  );
}
