/** A problem as a summary for a ticket. */
import type { Cause } from "../../diagnosis/cause.ts";
import { formatTime } from "../../input/time.ts";
import { splitWhere } from "../../runs/attribute-filter.ts";
import {
  type Block,
  type Document,
  heading,
  joined,
  list,
  paragraph,
  stored,
  type Text,
  table,
  words,
} from "../document/document.ts";
import { count, dollars, percent, plural } from "../document/numbers.ts";
import { causeSentence, ruledOutTable } from "../postmortem/incident-sections.ts";
import type { Contrast } from "./contrasts.ts";
import type { ProblemCause } from "./problem-cause.ts";
import type { ProblemDetail } from "./problem-detail.ts";

const MAX_STACK_LINES = 40;
const MAX_EVENTS = 10;

export const dimensionName = ({ kind, key }: Pick<Contrast, "kind" | "key">): string =>
  kind === "attribute" ? key : kind === "prompt" ? "prompt version" : kind;

/** Attributes such as `user.id`, `userEmail`, `enduser.full_name` and `customer.email`. */
const NAMES_USER = /user[._-]?(?:full[._-]?)?(?:id|name|hash)$|(?:^|\.)user$|e-?mail(?:[._-]?address)?$/i;
const ONE_USER = "(one user)";

function withoutUser<Named extends Cause>(cause: Named): Named {
  const [key] = splitWhere(cause.subject);
  return cause.kind === "attribute" && NAMES_USER.test(key) ? { ...cause, subject: `${key}=${ONE_USER}` } : cause;
}

function causeBlocks({ cause, candidates, ruled_out }: ProblemCause): Block[] {
  return [
    paragraph(causeSentence({ cause: cause && withoutUser(cause), candidates: candidates.map(withoutUser) })),
    ...ruledOutTable({ ruled_out: ruled_out.map(withoutUser) }),
  ];
}

/** A ticket is read by more people than the console is, and no erasure reaches it, so it names no user. */
export function problemDocument(
  detail: ProblemDetail & { diagnosis?: ProblemCause | null },
  zone: string,
  consoleUrl?: string,
): Document {
  const { problem, range, in_range, exception, examples, contrasts, history, replay_command, diagnosis } = detail;
  const time = (iso: string) => formatTime(iso, zone);
  const impact = (
    { runs, failed_runs, users, cost_usd }: Pick<typeof problem, "runs" | "failed_runs" | "users" | "cost_usd">,
    mayCostMore: boolean,
  ) =>
    [
      `${plural(runs, "run")}, of which ${count(failed_runs)} failed`,
      users === null ? "" : plural(users, "user"),
      cost_usd === null ? "" : `${mayCostMore ? "at least " : ""}${dollars(cost_usd)} spent`,
    ]
      .filter(Boolean)
      .join("; ");
  const section = (title: string, blocks: Block[]) => (blocks.length > 0 ? [heading(title), ...blocks] : []);
  const release = problem.first_release ? words`, in release ${stored(problem.first_release)}` : [];
  const thrown = exception && (exception.stack || `${exception.type}: ${exception.message}`);

  return {
    title: stored(problem.title),
    consoleUrl,
    blocks: [
      ...list([
        words`Problem ${stored(problem.problem_id)} is ${problem.status}. Its label is ${stored(problem.label)}, and the ${problem.blame} is to blame.`,
        words`First seen ${time(problem.first_seen)}${release}. Last seen ${time(problem.last_seen)}. Times are in ${zone}.`,
        `From ${time(range.from)} to ${time(range.to)}: ${impact(in_range, in_range.unpriced_runs > 0)}.${in_range.sampled ? " These runs are a sample, so the true figures are higher." : ""}`,
        // The totals do not record whether every run had a price.
        ...(problem.runs > in_range.runs ? [`In all: ${impact(problem, true)}.`] : []),
        ...(problem.agents.length > 0 ? [words`Agents: ${joined(problem.agents.slice(0, 10).map(stored))}.`] : []),
      ]),
      ...section("Cause", diagnosis ? causeBlocks(diagnosis) : []),
      heading("What to do"),
      paragraph(`${detail.meaning} ${detail.advice}`.trim()),
      ...section("Exception", thrown ? [{ kind: "code", text: firstAndLastLines(thrown) }] : []),
      ...section(
        "What sets these runs apart",
        table(
          ["Property", "Value", "These runs", "Healthy runs"],
          contrasts.map((each): Text[] => [
            stored(dimensionName(each)),
            each.kind === "attribute" && NAMES_USER.test(each.key) ? ONE_USER : stored(each.value),
            percent(each.share),
            percent(each.healthy_share),
          ]),
        ),
      ),
      ...section(
        "Examples",
        list(
          examples.map(
            ({ run_id, started_at, message }) =>
              words`${{ run: run_id }} at ${time(started_at)}${message ? words`: ${stored(message)}` : []}`,
          ),
        ),
      ),
      ...section(
        "Reproduce it",
        replay_command
          ? [paragraph("This saves an example as a replay test:"), { kind: "code", text: replay_command }]
          : [],
      ),
      ...section(
        "History",
        list(
          history
            .slice(0, MAX_EVENTS)
            .map(
              ({ at, by, status, comment }) =>
                words`${time(at)}: ${stored(by)} ${status ? `set it to ${status}` : "commented"}${comment ? words`: ${stored(comment)}` : []}`,
            ),
        ),
      ),
    ],
  };
}

/** Node, Java and Go put the innermost frames first, and Python puts them last. */
function firstAndLastLines(text: string): string {
  const lines = text.trimEnd().split("\n");
  const half = MAX_STACK_LINES / 2;
  return (lines.length > MAX_STACK_LINES ? [...lines.slice(0, half), "…", ...lines.slice(-half)] : lines).join("\n");
}
