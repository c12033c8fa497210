import type { z } from "zod";
import type { Permission } from "../auth/keys.ts";
import type { Collector } from "../collector.ts";

/** One JSON route of the API. Its handling and its OpenAPI description both come from this. */
export interface Route<Input extends z.ZodType = z.ZodType> {
  method: "GET" | "POST";
  /** Path parameters are written `:name`. */
  path: string;
  summary: string;
  permission: Permission;
  /** A POST's body, or a GET's query; path parameters are merged in. */
  input: Input;
  /** Returns the reply's JSON. `authorize` asks for a further permission. */
  handle(input: z.output<Input>, collector: Collector, authorize: (permission: Permission) => void): Promise<unknown>;
}

export const route = <Input extends z.ZodType>(definition: Route<Input>): Route => definition;
