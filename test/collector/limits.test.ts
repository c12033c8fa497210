import { describe, expect, it } from "vitest";
import { MAX_BYTES_IN_FLIGHT, MAX_REQUEST_BYTES, MemoryBudget } from "../../collector/http/memory-budget.ts";
import { RateLimiter } from "../../collector/ingest/rate-limiter.ts";
import { SharedCapacity } from "../../collector/runtime/shared-capacity.ts";
import { Spool } from "../../collector/spool/spool.ts";
import { limitReport } from "../../src/senders/limits.ts";
import { scratch } from "../support/collector.ts";

describe("a rate limit", () => {
  /** `send` returns 0 if the request is admitted, and otherwise the seconds to wait. */
  function limited(limits) {
    const clock = { ms: 0 };
    const limiter = new RateLimiter(limits, () => clock.ms);
    function send(records, bytes = 0) {
      try {
        limiter.admit();
      } catch (error) {
        return error.retrySeconds;
      }
      limiter.chargeBytes(bytes);
      limiter.chargeRecords(records);
      return 0;
    }
    return { clock, send };
  }

  it("admits a batch far above the limit, and the next one after the wait that it states", () => {
    const { clock, send } = limited({ records_per_second: 100 });
    expect([send(5000), send(5000)]).toEqual([0, 40]);
    clock.ms += 39_999;
    expect(send(5000)).toBe(1);
    clock.ms += 1;
    expect([send(50_000), send(1)]).toEqual([0, 60]);
  });

  it("holds a flood to the rate, however long the project was idle and however often it is refused", () => {
    const { clock, send } = limited({ records_per_second: 100 });
    send(1);
    let admitted = 0;
    for (clock.ms = 3_600_000; clock.ms < 3_700_000; clock.ms += 10) admitted += send(50) === 0 ? 50 : 0;
    expect(admitted).toBe(100 * (10 + 100));
  });

  it("never refuses senders that stay within it and all export at the same moment", () => {
    const { clock, send } = limited({ records_per_second: 100 });
    for (; clock.ms < 600_000; clock.ms += 5000) for (let sender = 0; sender < 10; sender++) expect(send(50)).toBe(0);
  });

  it("counts bytes too, and nothing without a limit", () => {
    const { send } = limited({ records_per_second: 1000, megabytes_per_second: 2 });
    expect([send(1, 26e6), send(1)]).toEqual([0, 3]);
    const unlimited = limited({});
    expect([unlimited.send(1e9, 1e12), unlimited.send(1)]).toEqual([0, 0]);
  });

  it("is something to fix while it refuses, and a note later", () => {
    const report = (ageMs) =>
      limitReport({ rate: { requests: 3, ageMs, limit: "5 records per second" }, spool: { requests: 0, ageMs: 0 } });
    const message = expect.stringMatching(/retry 3 export requests.*5 records per second/);
    expect(report(1000)).toMatchObject({ gaps: [{ kind: "limit", message }], notes: [] });
    expect(report(600_000)).toEqual({ gaps: [], notes: [expect.stringContaining("10 minutes ago")] });
  });
});

describe("spools that share a limit", () => {
  async function spools(total, ...shares) {
    const capacity = new SharedCapacity(total);
    return Promise.all(shares.map((share) => Spool.open(scratch(), capacity.quota(share))));
  }
  async function fill(spool) {
    for (;;) {
      const error = await spool.append(Buffer.alloc(3000)).catch((error) => error);
      if (error) return error.message;
    }
  }
  const kilobytes = ({ bytes }) => Math.round(bytes / 1000);

  it("leave room for the next project, however many flood", async () => {
    const [first, second, quiet] = await spools(90_500, undefined, undefined, undefined);
    expect([await fill(first), await fill(second)]).toEqual(Array(2).fill("the project's share of the spool is full"));
    expect([first, second].map(kilobytes)).toEqual([60, 18]);
    await quiet.append(Buffer.alloc(3000));
    await quiet.append(Buffer.alloc(3000));
    expect([first.isFullForAll, first.shareRefusals.requests, quiet.shareRefusals.requests]).toEqual([false, 1, 0]);
  });

  it("keep to their shares and to the total, and get room back when a segment is stored", async () => {
    const [small, large] = await spools(40_000, 0.25, 1);
    for (const spool of [small, large]) await fill(spool);
    expect([small, large].map(kilobytes)).toEqual([9, 30]);
    await small.seal();
    await small.remove(small.sealed[0]);
    await fill(large);
    expect(kilobytes(large)).toBe(39);
  });

  it("take a payload larger than the share into an empty spool, unless the total is reached", async () => {
    const [first, second] = await spools(1000, 0.1, 0.1);
    await first.append(Buffer.alloc(5000));
    expect([await fill(second), second.bytes, second.isFullForAll]).toEqual(["the spool is full", 0, true]);
  });
});

it("keeps memory for other projects' requests while one holds all that it may", async () => {
  const capacity = new SharedCapacity(MAX_BYTES_IN_FLIGHT);
  const [flooding, quiet] = [new MemoryBudget(capacity), new MemoryBudget(capacity)];
  const request = (budget, bytes) => budget.track(async (reserve) => reserve(bytes));
  await flooding.track(async (reserve) => {
    reserve(MAX_REQUEST_BYTES);
    await expect(request(flooding, 1)).rejects.toMatchObject({ status: 503 });
    await request(quiet, 20 * 2 ** 20);
  });
  expect(capacity.used).toBe(0);
});
