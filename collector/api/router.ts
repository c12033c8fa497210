import type { IncomingMessage, ServerResponse } from "node:http";
import { errorMessage } from "../../src/input/errors.ts";
import { PROGRESS_TYPE } from "../../src/input/progress-lines.ts";
import { decodeText } from "../../src/input/text-encoding.ts";
import { plainWording, validationMessage } from "../../src/input/validation.ts";
import type { Sql } from "../../src/store/read-only-sql.ts";
import { audited, recordRefusal } from "../audit/audited.ts";
import { authorize } from "../auth/authorize.ts";
import { type Caller, sqlAccessOf } from "../auth/caller.ts";
import { sessionOf } from "../auth/describe-caller.ts";
import type { Collector } from "../collector.ts";
import { WARNING_HEADER } from "../health/warning-header.ts";
import { ApiError } from "../http/api-error.ts";
import { mediaType, readBody } from "../http/body.ts";
import type { App } from "../http/server.ts";
import type { Installation } from "../installation.ts";
import { openApi } from "./openapi.ts";
import { streamProgress } from "./progress.ts";
import { hasBody, type RouteContext } from "./route.ts";
import { ROUTES } from "./routes.ts";
import { withoutContent } from "./without-content.ts";

const MAX_BODY_BYTES = 8 * 2 ** 20;

export function addApiRoutes(app: App, installation: Installation): void {
  for (const { method, path, permission, input, handle, reportsProgress, hidesContent, audit } of ROUTES) {
    app.on(method, path, async (context) => {
      const request = context.env.incoming;
      const { caller, collector } = await authorize(installation, permission, context, (refused) => {
        if (audit) recordRefusal(audit, refused.collector.audit, refused.caller);
      });
      const sql = sqlOfRequest(context.env.outgoing, collector, caller);
      // A change, such as a problem that is reopened, can start an alert.
      if (permission !== "read") context.env.outgoing.once("close", () => collector.activity.note());
      const describeCaller = () => sessionOf(caller, installation);
      const everyProject = caller.allProjects && installation.projects;
      const given = hasBody(method) ? await readJson(request, collector) : queryOf(context.req.queries());
      const parsed = input.safeParse({ ...given, ...context.req.param() }, { error: plainWording });
      if (!parsed.success) throw new ApiError(400, validationMessage(parsed.error));
      const answer = (onProgress?: RouteContext["onProgress"]) => {
        const parts = { ...collector, sql, caller, describeCaller, everyProject, onProgress };
        const run = async () => handle(parsed.data, caller.seesContent || hidesContent ? parts : withoutContent(parts));
        return audit ? audited(audit, { ...parts, input: parsed.data }, run) : run();
      };
      if (reportsProgress && request.headers.accept?.includes(PROGRESS_TYPE)) {
        const lines = await streamProgress(answer, (error) =>
          collector.failures.record(`${method} ${path}`, error),
        ).finally(() => context.header(WARNING_HEADER, collector.health.dataWarning));
        // The last header asks nginx to pass each line on at once.
        return context.body(lines, 200, {
          "content-type": PROGRESS_TYPE,
          "cache-control": "no-store",
          "x-accel-buffering": "no",
        });
      }
      const result = await answer().finally(() => context.header(WARNING_HEADER, collector.health.dataWarning));
      return context.body(JSON.stringify(result), 200, {
        "content-type": "application/json",
        "cache-control": "no-store",
      });
    });
  }
  app.get("/api/v1/openapi.json", async (context) => {
    await authorize(installation, "read", context);
    return context.json(openApi(ROUTES));
  });
}

/** A response closes when its caller leaves. It also closes after an error, which stops a report's other queries. */
function sqlOfRequest(response: ServerResponse, { storage }: Collector, caller: Caller): Sql {
  const closed = new AbortController();
  response.once("close", () => closed.abort(new ApiError(408, "the caller left before the reply")));
  const run = storage.sqlFor(sqlAccessOf(caller));
  return (sql, parameters, purpose) => run(sql, parameters, purpose, closed.signal);
}

/** A parameter that is given several times becomes an array. */
const queryOf = (lists: Record<string, string[]>): object =>
  Object.fromEntries(Object.entries(lists).map(([name, values]) => [name, values.length === 1 ? values[0] : values]));

/** Other content types are rejected, because a page on another site can post those without a CORS preflight. */
async function readJson(request: IncomingMessage, { budget }: Collector): Promise<object> {
  const type = mediaType(request);
  const text = await budget.track(async (reserve) => {
    let size = 0;
    const body = await readBody(request, (bytes) => {
      size += bytes;
      if (size > MAX_BODY_BYTES) throw new ApiError(413, `the body is larger than ${MAX_BODY_BYTES / 2 ** 20} MiB`);
      reserve(bytes);
    });
    return decodeText(body);
  });
  if (type !== "application/json" && (type !== "" || text !== ""))
    throw new ApiError(415, "the content type must be application/json");

  let value: unknown;
  try {
    value = JSON.parse(text || "{}");
  } catch (error) {
    throw new ApiError(400, `the body is not valid JSON: ${errorMessage(error)}`);
  }
  if (typeof value !== "object" || value === null || Array.isArray(value))
    throw new ApiError(400, "the body must be a JSON object");
  return value;
}
