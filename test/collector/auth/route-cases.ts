/**
 * What each route needs, shows and records. It is written apart from the routes' own declarations, so that it checks them.
 *
 * - `needs`: the permission, or null.
 * - `shows`: the most that the reply has of the caller's project: `content`, `names` or `nothing`.
 * - `audit`: the action that the audit log records, or null.
 * - `input`: makes the request's values from the project's marks and ids.
 * - `status`: that of a permitted request, if it is not 200. It can be a function of the caller.
 * - `needsContent`: a caller who is denied content is refused.
 * - `costly`: only some of the permitted callers send `input`. The others send values that are not valid.
 */
import { inAnHour } from "./marked-project.ts";

const route = (needs, shows, audit, input = () => ({}), more = {}) => ({ needs, shows, audit, input, ...more });
const read = (shows, input, more) => route("read", shows, null, input, more);
const costly = { costly: true };
const none = () => ({});
const ofRun = ({ run }) => ({ id: run });
const lastHour = () => ({ from: Date.now() - 3_600_000, to: Date.now() });

export const CASES = {
  "post /api/v1/sql": route("read", "content", "run_sql", () => ({ sql: "SELECT agent, message FROM findings" })),
  "get /api/v1/views": read("nothing"),
  "get /api/v1/queries": read("nothing"),
  "post /api/v1/queries/{name}": route("read", "content", "run_query", () => ({ name: "findings" })),
  "get /api/v1/runs": read("content", none, costly),
  "get /api/v1/runs/{id}": read("content", ofRun, costly),
  "get /api/v1/runs/{id}/spans": read("content", ofRun, { needsContent: true }),
  "get /api/v1/runs/{id}/export": route("read", "content", "export", ofRun, { needsContent: true, costly: true }),
  "get /api/v1/attributes": read("nothing"),
  "get /api/v1/attributes/values": read("names", () => ({ key: "tenant.id" })),
  "get /api/v1/problems": read("content", () => ({ all: true }), costly),
  "get /api/v1/problems/{id}": read("content", ({ problem }) => ({ id: problem, diagnose: true }), costly),
  "get /api/v1/conversations": read("names", none, costly),
  "get /api/v1/conversations/{id}": read("content", () => ({ id: "chat" }), costly),
  "get /api/v1/breakdown": read("names", () => ({ by: "agent", format: "csv" }), costly),
  "get /api/v1/prompts": read("names", none, costly),
  "get /api/v1/prompts/{hash}": read("content", ({ prompt }) => ({ hash: prompt, baseline: prompt }), costly),
  "get /api/v1/labels": read("nothing", none, costly),
  "get /api/v1/reviews": read("content", none, costly),
  "get /api/v1/reviews/queue": read("content", none, costly),
  "get /api/v1/reviews/export": route("read", "content", "export_reviews", none, { needsContent: true, costly: true }),
  "get /api/v1/session": read("nothing"),
  "get /api/v1/dashboards": read("nothing"),
  "post /api/v1/dashboards/{dashboard}/{part}/{id}": read("names", () => ({
    dashboard: "overview",
    part: "variables",
    id: "agent",
    ...lastHour(),
  })),
  "get /api/v1/alerts": read("content", none, costly),
  "get /api/v1/alerts/history": read("content"),
  "post /api/v1/alerts/check": route(
    "read",
    "content",
    "check_rule",
    () => ({ name: "quoting", from: "1m", step: "1h" }),
    costly,
  ),
  "get /api/v1/receivers": read("nothing"),
  "get /api/v1/silences": read("content"),
  "get /api/v1/health": read("nothing"),
  "get /api/v1/senders": read("names", none, costly),
  "get /api/v1/judge": read("nothing"),
  "get /api/v1/arrivals": read("nothing"),
  "get /api/v1/incidents": read("nothing", none, costly),
  "get /api/v1/incidents/markers": read("nothing", none, costly),
  "get /api/v1/postmortem": read("content", () => ({ format: "markdown" }), costly),
  "get /api/v1/consistency": read("names", () => ({ format: "markdown" })),
  "post /api/v1/gate": read("nothing", () => ({ release: "next", limits: { min_pass_rate: 0.5 }, format: "junit" })),
  "get /api/v1/coverage": read("names", () => ({ format: "markdown" }), costly),
  "get /api/v1/openapi.json": read("nothing"),
  "get /metrics": read("nothing"),
  "get /metrics/agents": read("names"),
  "get /": read("nothing"),
  "get /console/console.js": read("nothing"),
  "get /console/console.css": read("nothing"),
  "get /console/icon.svg": read("nothing"),

  "patch /api/v1/problems/{id}": route(
    "write",
    "content",
    "change_problem",
    ({ problem }) => ({ id: problem, status: "open" }),
    costly,
  ),
  "patch /api/v1/problems": route(
    "write",
    "content",
    "change_problem",
    ({ problem }) => ({ ids: [problem], status: "open" }),
    costly,
  ),
  "post /api/v1/reviews": route(
    "write",
    "content",
    "review",
    ({ run }) => ({ run_id: run, label: "tool_error", correct: true }),
    costly,
  ),
  "delete /api/v1/reviews": route(
    "write",
    "content",
    "undo_review",
    ({ run }) => ({ run_id: run, label: "tool_error" }),
    costly,
  ),
  "post /api/v1/silences": route("write", "nothing", "create_silence", () => ({
    match: { agent: "other" },
    ends_at: inAnHour(),
  })),
  "delete /api/v1/silences/{id}": route("write", "content", "end_silence", ({ silence }) => ({ id: silence })),
  "post /api/v1/receivers/{name}/test": route("write", "nothing", "test_receiver", () => ({ name: "absent" }), {
    status: 404,
  }),

  "post /api/v1/relabel": route("admin", "nothing", "relabel", () => ({ from: "3d", to: "2d" })),
  "post /api/v1/judge/try": route("admin", "nothing", "try_judge", ({ run }) => ({ run_id: run }), {
    status: 400,
    needsContent: true,
  }),
  "post /api/v1/delete": route("admin", "nothing", "delete", ({ name }) => ({ user: name, dry_run: true }), costly),
  "post /api/v1/backup": route("admin", "nothing", "backup", () => ({ disk: "absent" }), { status: 400, costly: true }),
  "get /api/v1/audit": route("admin", "names", null, () => ({ limit: 10_000 })),

  // These come late, because a flush makes the next request for the alerts evaluate them all again.
  "post /v1/traces": route("ingest", "nothing", null),
  "post /v1/logs": route("ingest", "nothing", null),
  "post /v1/metrics": route("ingest", "nothing", null),
  "post /api/public/otel/v1/traces": route("ingest", "nothing", null),
  "post /api/v1/flush": route("ingest", "nothing", null, none, costly),
  "post /api/v1/checks": route("ingest", "nothing", null, () => ({ run_id: "absent", name: "paid", passed: true })),
  "post /api/v1/feedback": route("ingest", "nothing", null, () => ({ run_id: "absent", rating: 1 })),
  "post /api/v1/trials/numbers": route("ingest", "nothing", null, () => ({ release: "next", count: 1 })),
  "post /api/v1/trials/endings": route(
    "ingest",
    "nothing",
    null,
    ({ name }) => ({
      release: "next",
      trials: [{ task_id: name, trial: 0, started_at: Date.now(), ended_at: Date.now() }],
    }),
    costly,
  ),

  "get /sign-in": route(null, "nothing", null, none, { status: 503 }),
  "get /sign-in/callback": route(null, "nothing", null, none, { status: 400 }),
  "get /healthz": route(null, "nothing", null),
  "get /readyz": route(null, "nothing", null),
  "get /sign-in-with-key": route(null, "nothing", null, none, {
    status: ({ kind }) => (kind === undefined ? 401 : kind === "ingest" ? 403 : 303),
  }),
  // This ends the sessions, so it is the last.
  "post /sign-out": route(null, "nothing", null, none, { status: ({ headers }) => (headers.cookie ? 200 : 403) }),
};
