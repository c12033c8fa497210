import { type Context, Hono } from "hono";
import { routePath } from "hono/route";
import { DEFAULT_PROJECT, PROJECT_HEADER } from "../src/input/project.ts";
import { CONTENT_TYPES } from "../src/otlp/decode.ts";
import { statusResponse } from "../src/otlp/responses.ts";
import { agentMetrics } from "./api/agent-metrics.ts";
import { addConsoleRoutes } from "./api/console-files.ts";
import { addApiRoutes } from "./api/router.ts";
import { authorize } from "./auth/authorize.ts";
import { checkHost, checkOrigin } from "./auth/browser-guard.ts";
import { PermissionError } from "./auth/caller.ts";
import type { Collector } from "./collector.ts";
import { ApiError } from "./http/api-error.ts";
import type { App, Environment } from "./http/server.ts";
import { addOtlpRoutes, encodingOf, OTLP_ROUTES } from "./ingest/http.ts";
import { defaultProject, type Installation, projectNamed } from "./installation.ts";
import { mergedRegistry } from "./runtime/metrics.ts";

export function createApp(installation: Installation): App {
  const { keys, signIn, settings, projects } = installation;
  const app: App = new Hono({ strict: false });

  app.get("/healthz", (context) => context.text("ok\n"));
  // Ready means that a request would be accepted, which needs the disk and not ClickHouse. One project's full share
  // must not take the collector away from the others.
  app.get("/readyz", (context) =>
    [...projects.values()].every(({ spool }) => !spool.isFullForAll)
      ? context.text(readyText(defaultProject(installation)))
      : context.text("the spool is full\n", 503),
  );

  app.use((context, next) => {
    const { headers } = context.env.incoming;
    if (!keys.required) checkHost(headers, settings.allowHosts);
    checkOrigin(headers);
    context.header("x-content-type-options", "nosniff");
    return next();
  });
  addOtlpRoutes(app, installation);
  addApiRoutes(app, installation);
  addConsoleRoutes(app, installation);
  signIn?.addRoutes(app, keys);
  app.get("/metrics", async (context) => {
    const { caller, collector } = await authorize(installation, "read", context);
    // The installation's admin scrapes every project at once, unless the request names one.
    const shown = caller.allProjects && !context.req.header(PROJECT_HEADER) ? [...projects.values()] : [collector];
    const registry = await mergedRegistry(shown.map(({ metrics }) => metrics));
    return context.text(await registry.metrics(), 200, { "content-type": registry.contentType });
  });
  app.get("/metrics/agents", async (context) => {
    const { collector } = await authorize(installation, "read", context);
    const registry = await agentMetrics(collector.storage.sql, collector.config.objectives, context.req.raw.signal);
    return context.text(await registry.metrics(), 200, { "content-type": registry.contentType });
  });

  app.notFound((context) => {
    const allowed = methodsAt(app, context.req.path).join(", ");
    if (allowed) context.header("allow", allowed);
    const hint = "spans go to POST /v1/traces, and /api/v1/openapi.json lists the rest";
    return errorResponse(
      context,
      allowed ? new ApiError(405, `use ${allowed} here`) : new ApiError(404, `no such route: ${hint}`),
    );
  });
  app.onError((error, context) => {
    const apiError = ApiError.of(error);
    const { failures } = projectNamed(installation, context.get("project") ?? DEFAULT_PROJECT);
    failures.record(`${context.req.method} ${routePath(context)}`, apiError);
    if (context.req.path in OTLP_ROUTES) failures.countRefusedExport(apiError);
    if (!signIn || signIn.asksForKey(context)) return errorResponse(context, apiError);
    if (isPageRequest(context) && isUnauthorized(apiError)) return signIn.showWelcome(context);
    // With a challenge for a password, the browser would ask for a key when a session ends.
    return errorResponse(context, apiError, 'Bearer realm="Runlight"');
  });
  return app;
}

function methodsAt(app: App, requested: string): string[] {
  const given = requested.split("/");
  const matches = (parts: string[]) =>
    parts.length === given.length && parts.every((part, i) => part === given[i] || part.startsWith(":"));
  const routes = app.routes.filter(({ path, method }) => method !== "ALL" && matches(path.split("/")));
  return [...new Set(routes.map(({ method }) => method))];
}

/** The probe needs no key, so it gives only the names of the causes. */
function readyText({ health }: Collector): string {
  const causes = health.blocking.flatMap(({ cause }) => (cause === "spool_full" ? [] : cause));
  return causes.length === 0 ? "ok\n" : `accepting spans, but not storing them: ${causes.join(", ")}\n`;
}

const SIGN_IN_HELP = `Runlight needs a key that may read, and the browser has not sent one.

Reload this page to sign in. Enter any user name, and a read, write or admin key as the password. An ingest key cannot
read. Whoever runs the collector sets the keys, in RUNLIGHT_READ_KEYS for example.
`;

/** Whether a person has opened the address in a browser. */
const isPageRequest = ({ req }: Context<Environment>): boolean =>
  req.method === "GET" && !/^\/(api|v1|metrics)\b/.test(req.path) && (req.header("accept") ?? "").includes("text/html");

const isUnauthorized = (error: ApiError): boolean => error.status === 401 || error instanceof PermissionError;

/** This makes a browser ask for the key, as the password. */
const KEY_CHALLENGE = 'Basic realm="Runlight: any user name, and a key as the password"';

/** A person gets plain text. Any other error response is a `google.rpc.Status`, in the encoding of the request. */
function errorResponse(context: Context<Environment>, apiError: ApiError, challenge = KEY_CHALLENGE): Response {
  if (apiError.retrySeconds) context.header("retry-after", String(apiError.retrySeconds));
  const askForKey = () => context.header("www-authenticate", challenge);
  if (apiError.status === 401) askForKey();
  if (isPageRequest(context)) {
    if (!isUnauthorized(apiError))
      return context.text(`Runlight cannot show this page: ${apiError.message}\n`, apiError.status);
    // After a 403 the browser would keep sending the same key, and never ask for another.
    askForKey();
    return context.text(SIGN_IN_HELP, 401);
  }
  const encoding = encodingOf(context.env.incoming) ?? "json";
  context.header("content-type", CONTENT_TYPES[encoding]);
  return context.body(new Uint8Array(statusResponse(encoding, apiError.code, apiError.message)), apiError.status);
}
