import type { z } from "zod";
import type { Sql } from "../../src/store/read-only-sql.ts";
import type { Audit } from "../audit/audited.ts";
import type { Caller, Permission } from "../auth/caller.ts";
import type { Collector } from "../collector.ts";
import type { Session } from "./schemas/session.ts";

export interface RouteContext extends Collector {
  /** Read-only SQL that is limited to what the caller may see. It stops when the caller disconnects, or when the request has been answered. */
  sql: Sql;
  caller: Caller;
  /** The caller's standing in each project that they can open, and not only in this one. */
  describeCaller(): Session;
  /** Present only for the installation's admin. */
  everyProject?: ReadonlyMap<string, Collector>;
  /** Sends the reply as it stands so far. It is present if the route `reportsProgress` and the caller has asked for it. */
  onProgress?(soFar: object): void;
}

type Method = "GET" | "POST" | "PATCH" | "DELETE";

export const hasBody = (method: Method): boolean => method === "POST" || method === "PATCH";

/** One JSON route of the API. Both the router and the OpenAPI document are built from these. */
export interface Route<Input extends z.ZodType = z.ZodType, Reply = unknown> {
  method: Method;
  /** Path parameters are written `:name`. */
  path: string;
  summary: string;
  permission: Permission;
  /** The body of a POST or a PATCH, or else the query, with the path parameters merged in. */
  input: Input;
  /** Describes the reply, and needs an `id` in its metadata. The reply is not parsed with it. */
  output: z.ZodType;
  reportsProgress?: true;
  /**
   * The handler returns no content to a caller who is denied it. Without this, such a caller is refused as soon as the
   * handler takes more from its context than `without-content.ts` allows.
   */
  hidesContent?: true;
  /** What the audit log records. Only a GET may leave it out. */
  audit?: Audit<z.output<Input>, NoInfer<Reply>> | false;
  /** Returns the reply's JSON. */
  handle(input: z.output<Input>, context: RouteContext): Promise<Reply>;
}

/** Makes optional fields required at every depth, because assignability ignores an optional field that one side lacks. */
type AllFields<T> = T extends object ? { [Key in keyof T]-?: AllFields<Exclude<T[Key], undefined>> } : T;

type SameFields<A, B> = [AllFields<A>, AllFields<B>] extends [AllFields<B>, AllFields<A>]
  ? unknown
  : "the handler's reply and this schema must have the same fields, with the same types";

/** Defines a route. It compiles only if the handler returns exactly the fields that `output` describes. */
export const route = <Input extends z.ZodType, Output extends z.ZodType, Reply extends z.output<Output>>(
  definition: Route<Input, Reply> & { output: Output & NoInfer<SameFields<Reply, z.output<Output>>> } & (
      | { method: "GET" }
      | { audit: unknown }
    ),
): Route => definition;
