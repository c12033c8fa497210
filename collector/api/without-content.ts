/**
 * Keeps content from a caller who is denied it. A route's `sql` hides content by itself. Any other way to stored data is
 * closed, so a new route that takes one is refused until it declares `hidesContent`.
 */
import { HIDDEN } from "../../src/output/hidden-content.ts";
import type { Caller } from "../auth/caller.ts";
import { ApiError } from "../http/api-error.ts";
import type { RouteContext } from "./route.ts";

/** The parts of a route's context that lead to no content. */
const OPEN_PARTS: ReadonlySet<string | symbol> = new Set<keyof RouteContext>([
  "sql",
  "caller",
  "describeCaller",
  "onProgress",
  "project",
  "config",
  "settings",
  "health",
  "healthChecks",
  "audit",
]);

export const withoutContent = (context: RouteContext): RouteContext =>
  new Proxy(context, {
    get(target, part) {
      if (!OPEN_PARTS.has(part)) throw new ApiError(403, "content is hidden from you, and this request needs it");
      return Reflect.get(target, part);
    },
  });

/** A person can quote content in a comment, so a caller who is denied content reads only their own. */
export const commentFor = (caller: Caller, comment: string, author: string): string =>
  caller.seesContent || comment === "" || author === caller.name ? comment : HIDDEN;
