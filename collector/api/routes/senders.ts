import pLimit, { type LimitFunction } from "p-limit";
import { parseRange } from "../../../src/input/time.ts";
import { senderReport } from "../../../src/senders/report.ts";
import { senderRequestSchema } from "../../../src/senders/request.ts";
import { loadSenderEvidence } from "../../../src/store/senders.ts";
import type { Storage } from "../../../src/store/storage.ts";
import { route } from "../route.ts";
import { senderListSchema } from "../schemas/senders.ts";

/** These queries use the writer's connection, which has no scheduler, and must not crowd out the inserts. */
const queues = new WeakMap<Storage, LimitFunction>();

const withAge = ({ requests, lastAt }: { requests: number; lastAt: number }) => ({
  requests,
  ageMs: Date.now() - lastAt,
});

export const sendersRoute = route({
  method: "GET",
  path: "/api/v1/senders",
  summary: "Says what each service and instrumentation has sent lately, what is missing, and how to add it.",
  permission: "read",
  hidesContent: true,
  input: senderRequestSchema,
  output: senderListSchema,
  async handle({ from, to, zone, service }, { config, storage, metrics, spool, pipeline: { rateLimiter } }) {
    const now = Date.now();
    const range = parseRange(from, to, { now, zone });
    const inTurn = queues.get(storage) ?? pLimit(2);
    queues.set(storage, inTurn);
    const evidence = await inTurn(async () => loadSenderEvidence(await storage.database(), { ...range, service, now }));
    const { values } = await metrics.refused.get();
    return senderReport(evidence, {
      service,
      dropsContent: config.redaction.content === "drop",
      refusals: values.map(({ labels, value }) => ({ status: Number(labels.status), requests: value })),
      limits: {
        rate: { ...withAge(rateLimiter.refusals), limit: rateLimiter.description },
        spool: withAge(spool.shareRefusals),
      },
    });
  },
});
