/** Walks every route with every kind of caller, over two projects whose names and content carry marks. */
import { Client, credentials, status as grpcStatus, Metadata } from "@grpc/grpc-js";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { ROUTES } from "../../../collector/api/routes.ts";
import { createApp } from "../../../collector/app.ts";
import { signInSchema } from "../../../collector/auth/sign-in/settings.ts";
import { SignIn } from "../../../collector/auth/sign-in/sign-in.ts";
import { useCollector } from "../../support/collector.ts";
import { startReceiver } from "../../support/receiver.ts";
import { sessionHeaders, signInSection } from "../../support/sessions.ts";
import { as, call, fillProject, keysOf, marksOf, QUOTING_RULES } from "./marked-project.ts";
import { CASES } from "./route-cases.ts";

const PROJECTS = ["default", "payments"];
const GRANTS = {
  ingest: ["ingest"],
  read: ["read"],
  write: ["read", "write"],
  admin: ["ingest", "read", "write", "admin"],
};

/** `name` is as the audit log has it. A caller who is `thorough` sends the valid input of the costly routes too. */
const key = (project, kind, more) => ({
  title: `the ${kind} key of ${project}`,
  name: `${project} ${kind}`,
  headers: as(project, kind),
  project,
  kind,
  may: GRANTS[kind],
  seesContent: true,
  ...more,
});
const deniedKey = (project, kind, more) =>
  key(project, kind, {
    title: `the ${kind} key of ${project} that is denied content`,
    name: `${project} ${kind} denied`,
    headers: as(project, `${kind}-denied`),
    seesContent: false,
    ...more,
  });
const ROLES = { viewer: ["read"], responder: ["read", "write"], admin: ["read", "write", "admin"] };
// Nobody signs in here, so the provider is only a server that is not one.
const signIn = signInSection({
  issuer: (await startReceiver()).url,
  roles: Object.keys(ROLES).flatMap((role) => [
    { group: role, project: "payments", role },
    { group: `${role} denied`, project: "payments", role, content: false },
  ]),
});
const person = async (role, group = role) => ({
  title: `a person in the group ${group}`,
  name: `person ${group}`,
  headers: await sessionHeaders(signIn, { name: `person ${group}`, groups: [group] }),
  project: "payments",
  may: ROLES[role],
  seesContent: group === role,
});
const choosing = (project, caller, more) => ({
  ...caller,
  title: `${caller.title}, naming ${project}`,
  headers: { ...caller.headers, "runlight-project": project },
  ...more,
});

const CALLERS = [
  { title: "nobody", headers: {}, may: [], refusal: 401 },
  { title: "an unknown key", headers: as("payments", "unknown"), may: [], refusal: 401 },
  ...PROJECTS.flatMap((project) => ["ingest", "read", "write"].map((kind) => key(project, kind))),
  key("default", "admin", { thorough: true }),
  key("payments", "admin"),
  choosing("payments", key("default", "admin"), { project: "payments", thorough: true }),
  choosing("absent", key("default", "admin"), { may: [], refusal: 404, name: undefined }),
  // What it sends goes to its own project. It is refused before any project is opened, so no audit log has that.
  choosing("default", key("payments", "admin"), { may: ["ingest"], name: undefined }),
  deniedKey("payments", "read"),
  deniedKey("payments", "write"),
  deniedKey("payments", "admin", { thorough: true }),
  choosing("payments", deniedKey("default", "admin"), { project: "payments" }),
  ...(await Promise.all(Object.keys(ROLES).map((role) => person(role)))),
  await person("viewer", "viewer denied"),
  await person("admin", "admin denied"),
  choosing("default", await person("admin"), { may: [], name: undefined }),
];

const collector = useCollector({
  env: {
    RUNLIGHT_GRPC_PORT: "0",
    ...Object.fromEntries(
      Object.entries(keysOf("default")).map(([list, keys]) => [`RUNLIGHT_${list.toUpperCase()}`, JSON.stringify(keys)]),
    ),
  },
  config: {
    sign_in: signIn,
    alerting: { interval: "1h", rules: QUOTING_RULES },
    projects: { payments: keysOf("payments") },
  },
});
const filled = {};

beforeAll(async () => {
  for (const project of PROJECTS) filled[project] = await fillProject(collector, project);
});

const ask = (project, operation, input) => call(collector, as(project, "admin"), operation, input);

it("has a case for every route, in the OpenAPI document or outside it", async () => {
  const { paths } = (await ask("default", "get /api/v1/openapi.json")).json();
  const documented = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method} ${path}`),
  );
  const served = createApp({ signIn: new SignIn(signInSchema.parse(signIn), PROJECTS) })
    .routes.filter(({ method }) => method !== "ALL")
    .map(({ method, path }) => `${method.toLowerCase()} ${path.replace(/:(\w+)/g, "{$1}")}`);
  expect([...new Set([...documented, ...served])].sort()).toEqual(Object.keys(CASES).sort());
});

it("records every route that needs more than the right to read or to send", () => {
  const unrecorded = ROUTES.filter(({ permission, audit }) => ["write", "admin"].includes(permission) && !audit);
  expect(unrecorded.map(({ method, path }) => `${method} ${path}`)).toEqual(["GET /api/v1/audit"]);
});

/** The most that a text has of a project. */
function shownOf(project, text) {
  const { name, content } = marksOf(project);
  return text.includes(content) ? "content" : text.includes(name) ? "names" : "nothing";
}

/** No costly route accepts these values, and each says so before it does any work. */
const NOT_VALID = { from: "never", at: "never", close: "never", id: "%20".repeat(120), hash: "none", limit: 0 };
const expectedEvents = [];

describe("with every kind of caller", () => {
  it.each(Object.entries(CASES))("%s", async (operation, { needs, shows, audit, input, ...route }) => {
    for (const caller of CALLERS) {
      const { title, project = "payments", seesContent } = caller;
      const isPermitted = needs === null || caller.may.includes(needs);
      const isRefused = !isPermitted || (route.needsContent && !seesContent);
      const isWhole = !route.costly || caller.thorough || isRefused;
      const values = isWhole ? input(filled[project]) : NOT_VALID;
      const { status, text } = await call(collector, caller.headers, operation, values);

      const usual = typeof route.status === "function" ? route.status(caller) : (route.status ?? 200);
      if (isRefused) expect(status, title).toBe(isPermitted ? 403 : (caller.refusal ?? 403));
      else if (isWhole) expect(status, `${title}: ${text.slice(0, 300)}`).toBe(usual);
      else expect([400, 404], title).toContain(status);

      for (const other of PROJECTS.filter((each) => each !== project))
        expect(shownOf(other, text), `${title} and the project ${other}`).toBe("nothing");
      if (isRefused || !isWhole) expect(shownOf(project, text), title).toBe("nothing");
      else if (seesContent || shows !== "content") expect(shownOf(project, text), title).toBe(shows);
      else expect(shownOf(project, text), title).not.toBe("content");

      const outcome = isRefused ? "refused" : status === 200 ? "ok" : "failed";
      if (audit && caller.name && isWhole) expectedEvents.push(`${project}: ${caller.name} ${audit} ${outcome}`);
    }
  });

  it("has recorded each of those requests in its project's audit log, and no other action", async () => {
    const recorded = [];
    for (const project of PROJECTS) {
      const { events } = (await ask(project, "get /api/v1/audit", { limit: 10_000 })).json();
      recorded.push(...events.map(({ caller, action, outcome }) => `${project}: ${caller} ${action} ${outcome}`));
    }
    expect(expectedEvents.length).toBeGreaterThan(100);
    expect(recorded).toEqual(expect.arrayContaining([...new Set(expectedEvents)]));
    const ownCallers = /^default: default|^payments: (payments|default admin|person)/;
    expect(recorded.filter((event) => !ownCallers.test(event))).toEqual([]);
    const actions = ["close_runs", ...Object.values(CASES).flatMap(({ audit }) => audit ?? [])];
    expect(new Set(recorded.map((event) => event.split(" ").at(-2)))).toEqual(new Set(actions));
  });

  it.each(["trace.v1.TraceService", "logs.v1.LogsService", "metrics.v1.MetricsService"])("gRPC %s", async (service) => {
    const client = new Client(/or (\S+) \(OTLP\/gRPC\)/.exec(collector.output())[1], credentials.createInsecure());
    onTestFinished(() => client.close());
    const refusals = { 401: grpcStatus.UNAUTHENTICATED, 403: grpcStatus.PERMISSION_DENIED };
    // An export names its project by its key alone, and no session is valid for one.
    for (const { title, headers, may, refusal = 403 } of CALLERS.filter(({ refusal }) => refusal !== 404)) {
      const metadata = new Metadata();
      for (const [name, value] of Object.entries(headers)) metadata.set(name, value);
      const path = `/opentelemetry.proto.collector.${service}/Export`;
      const error = await new Promise((done) =>
        client.makeUnaryRequest(path, Buffer.from, Buffer.from, "", metadata, done),
      );
      expect(error?.code, title).toBe(may.includes("ingest") ? undefined : refusals[headers.cookie ? 401 : refusal]);
    }
  });
});

it("finds nothing by another project's ids", async () => {
  const { run, problem, silence, prompt } = filled.default;
  const requests = [
    ...["", "/spans", "/export"].map((end) => [`get /api/v1/runs/{id}${end}`, { id: run }]),
    ["get /api/v1/problems/{id}", { id: problem }],
    ["patch /api/v1/problems/{id}", { id: problem, status: "ignored" }],
    ["delete /api/v1/silences/{id}", { id: silence }],
    ["get /api/v1/prompts/{hash}", { hash: prompt }],
  ];
  for (const [operation, input] of requests)
    expect((await ask("payments", operation, input)).status, operation).toBe(404);
});
