/** Four hours of two agents, with everyday failures and a harmless release, and one planted cause or none. */
import { seeded } from "../../../src/reports/statistics/random.ts";
import { approval, check, looping, MINUTE, model, runOf, tool } from "../traffic.ts";

export const START = Date.parse("2025-03-01T08:00:00Z");
export const END = START + 240 * MINUTE;

const lookup = (attributes) => tool("lookup_order", { attributes });

/** The steps of a run that the cause affected. */
const AFFECTED_STEPS = {
  outage: () => [model({ status: 503 }), model({ status: 503 })],
  fallback: () => [model({ status: 503 }), model({ name: "claude-sonnet-4-5", provider: "anthropic" }), check(true)],
  release: () => looping("lookup_order"),
  schema: () => [model(), lookup({ "runlight.tool.invalid_result": ["total"] }), model(), check(false)],
  quiet: null,
};

/** `runs` is about how many there are in all. Returns the records, and the ends of the first and last affected runs. */
export function scenario(kind, { seed, runs, environment }) {
  const random = seeded(seed);
  const onset = START + (120 + 40 * random()) * MINUTE;
  const recovery = kind === "release" ? END : onset + 45 * MINUTE;
  const share = 0.6 + 0.3 * random();
  const gap = () => (-Math.log(1 - random()) * (END - START)) / runs;
  const records = [];
  const affected = [];
  for (let start = START; start < END - MINUTE; start += gap()) {
    // The second agent fails more often, and is busier towards the end.
    const agent = random() < (0.4 * (start - START)) / (END - START) ? "invoices" : "support";
    const isNew = start >= (kind === "release" ? onset : onset - 30 * MINUTE);
    const release = agent === "invoices" ? "7" : isNew ? "2.0" : "1.9";
    const isExposed = agent === "support" || kind === "outage";
    const isAffected = AFFECTED_STEPS[kind] && isExposed && start >= onset && start < recovery && random() < share;
    const refund = random() < 0.2 ? [approval("refund", "ops"), tool("refund", { effect: "write" })] : [];
    const passes = random() > (agent === "invoices" ? 0.15 : 0.03);
    const steps = isAffected ? [...refund, ...AFFECTED_STEPS[kind]()] : [...refund, model(), check(passes)];
    const ms = (isAffected && kind === "release" ? 20_000 : 2000) * (0.5 + random());
    const resource = { "deployment.environment.name": environment };
    records.push(...runOf({ agent, release, start, ms, steps, resource, user: `u${Math.floor(random() * 500)}` }));
    if (isAffected) affected.push(start + ms);
  }
  return { records, first: Math.min(...affected), last: Math.max(...affected), affected: affected.length };
}
