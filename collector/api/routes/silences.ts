import { z } from "zod";
import { isActive, type Silence as StoredSilence } from "../../alerting/silences.ts";
import { nameLabels, withTextsHidden } from "../../alerting/without-content.ts";
import type { Caller } from "../../auth/caller.ts";
import { ApiError } from "../../http/api-error.ts";
import { route } from "../route.ts";
import { type Silence, silenceListSchema, silenceSchema } from "../schemas/silences.ts";
import { commentFor } from "../without-content.ts";

/** Every collector reads the silences several times a minute. */
const MAX_ACTIVE = 1000;
const MAX_LABELS = 20;
const MAX_DAYS = 366;

const shown = (silence: StoredSilence, caller: Caller): Silence => ({
  id: silence.id,
  match: caller.seesContent || silence.createdBy === caller.name ? silence.match : withTextsHidden(silence.match),
  state: isActive(silence, Date.now()) ? "active" : "ended",
  starts_at: new Date(silence.startsAt).toISOString(),
  ends_at: new Date(silence.endsAt).toISOString(),
  comment: commentFor(caller, silence.comment, silence.createdBy),
  created_by: silence.createdBy,
  ended_by: silence.endedBy ?? null,
});

export const silencesRoute = route({
  method: "GET",
  path: "/api/v1/silences",
  summary: "Lists the silences, with who made each and why.",
  permission: "read",
  hidesContent: true,
  input: z.object({}),
  output: silenceListSchema,
  handle: async (_, { alerting, caller }) => ({
    silences: (await alerting.silences.read()).map((each) => shown(each, caller)),
  }),
});

export const createSilenceRoute = route({
  method: "POST",
  path: "/api/v1/silences",
  summary: "Holds back the notifications of the alerts that have these labels, until a time.",
  permission: "write",
  hidesContent: true,
  input: z.strictObject({
    match: z
      .record(z.string().min(1).max(200), z.string().max(4000))
      .refine(
        (match) => Object.values(match).some(Boolean),
        "give at least one label with a value, or this would silence every alert",
      )
      .refine((match) => Object.keys(match).length <= MAX_LABELS, `give at most ${MAX_LABELS} labels`)
      .describe("Exact labels, such as `alertname`, `severity` and `agent`. An empty value matches an absent label."),
    ends_at: z.iso
      .datetime({ offset: true, error: "expected an ISO 8601 time with a zone, such as 2026-03-01T14:30:00Z" })
      .refine((time) => !(Date.parse(time) <= Date.now()), "this time has passed")
      .refine((time) => !(Date.parse(time) > Date.now() + MAX_DAYS * 86_400_000), "a silence may last at most a year"),
    comment: z.string().trim().max(1000).default("").describe("Why the alerts are silenced."),
  }),
  output: silenceSchema,
  async handle({ match, ends_at, comment }, { alerting: { silences }, caller }) {
    if (silences.known.length >= MAX_ACTIVE)
      throw new ApiError(400, `${MAX_ACTIVE} silences are active: end some first`);
    return shown(await silences.add({ match, endsAt: Date.parse(ends_at), comment, createdBy: caller.name }), caller);
  },
  audit: {
    action: "create_silence",
    subject: ({ match, ends_at }, reply) => ({ targets: [reply?.id], details: { ...nameLabels(match), ends_at } }),
  },
});

export const endSilenceRoute = route({
  method: "DELETE",
  path: "/api/v1/silences/:id",
  summary: "Ends a silence now. It stays in the list.",
  permission: "write",
  hidesContent: true,
  input: z.object({ id: z.string() }),
  output: silenceSchema,
  async handle({ id }, { alerting, caller }) {
    const silence = await alerting.silences.end(id, caller.name);
    if (!silence) throw new ApiError(404, "no silence has this id");
    return shown(silence, caller);
  },
  audit: {
    action: "end_silence",
    subject: ({ id }, reply) => ({ targets: [id], details: nameLabels(reply?.match ?? {}) }),
  },
});
