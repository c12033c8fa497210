/** What the people on call did about the day's problems before the demo started. */
import { noteProblems, type ProblemNote } from "../../src/store/problem-status.ts";
import type { Storage } from "../../src/store/storage.ts";
import { minutesSinceEnd, type TimelineEvent } from "./timeline.ts";

interface Action extends ProblemNote {
  /** The action is taken shortly after this event has ended. */
  after: TimelineEvent;
  /** It applies to the problems whose label, followed by their title, matches this. */
  problems: RegExp;
}

const MINUTES_TO_ACT = 20;

const resolved = (after: TimelineEvent, problems: RegExp, comment: string): Action => ({
  after,
  problems,
  status: "resolved",
  comment,
});

const ACTIONS: Action[] = [
  resolved("firstHangUps", /ErpError/, "Idle connections are now closed before the ERP's proxy drops them."),
  resolved("eagerMerges", /^forbidden_tool/, "The agent's token can no longer merge."),
  resolved("skippedApprovals", /^unapproved_action/, "A feature flag had turned the approvals off. It is on again."),
  resolved("outage", /overloaded|^fallback_exhausted/, "The provider has reported the end of its outage."),
  resolved("quotaSpent", /quota/, "The quota has been raised."),
  resolved("lostRefunds", /^missing_effect/, "The payment service was rolled back, and the refunds were sent again."),
  { after: "eagerMerges", problems: /^abandoned/, status: "ignored", comment: "Staging runs on spot instances." },
];

export async function recordTriage(storage: Storage, demoStartedAt: number): Promise<void> {
  const database = await storage.database();
  const stored = await database.rows<{ id: string; text: string }>(
    "SELECT problem_id AS id, concat(label, ' ', title) AS text FROM problems",
  );
  for (const { after, problems, ...note } of ACTIONS) {
    const ids = stored.filter(({ text }) => problems.test(text)).map(({ id }) => id);
    const at = demoStartedAt - (minutesSinceEnd(after) - MINUTES_TO_ACT) * 60_000;
    await noteProblems(database, ids, note, "on-call", at);
  }
}
