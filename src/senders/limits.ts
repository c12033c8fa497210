/** What the doctor says of requests that a project's own limits turned away. */
import { amount, type Gap } from "./gap.ts";

export interface LimitRefusals {
  requests: number;
  /** How long ago the last one was. */
  ageMs: number;
}

export interface LimitEvidence {
  /** `limit` is in words, such as "2000 records per second". */
  rate: LimitRefusals & { limit: string };
  spool: LimitRefusals;
}

/** After this long without a refusal, there is nothing left to fix, and only a note remains. */
const RECENT_MS = 300_000;

export const LIMIT_FIXES = {
  rate: "Find the service that sends too much and sample its traces, or raise the project's `limits` in the config file.",
  spool:
    "Get ClickHouse working, or send less. To hold more, raise `--spool-limit` or the project's `limits.spool_share`.",
};

export function limitReport({ rate, spool }: LimitEvidence): { gaps: Gap[]; notes: string[] } {
  const found = [
    { ...rate, cause: `the project was over its rate limit of ${rate.limit}`, fix: LIMIT_FIXES.rate },
    { ...spool, cause: "the project had filled its share of the spool", fix: LIMIT_FIXES.spool },
  ]
    .filter(({ requests }) => requests > 0)
    .map(({ requests, ageMs, cause, fix }) => {
      const when = ageMs < 60_000 ? "less than a minute" : amount(Math.floor(ageMs / 60_000), "minute");
      const message = `Since it started, this collector has told senders to retry ${amount(requests, "export request")}, because ${cause}. The last time was ${when} ago. A sender that runs out of retries drops its spans.`;
      return { isRecent: ageMs < RECENT_MS, message, fix };
    });
  return {
    gaps: found.flatMap(({ isRecent, message, fix }): Gap[] => (isRecent ? [{ kind: "limit", message, fix }] : [])),
    notes: found.flatMap(({ isRecent, message }) => (isRecent ? [] : [message])),
  };
}
