import type { z } from "zod";
import type { Right } from "../auth/keys.ts";
import type { Collector } from "../collector.ts";

/** One JSON route of the API. Its handling and its OpenAPI description both come from this. */
export interface Route<Input extends z.ZodType = z.ZodType> {
  method: "GET" | "POST";
  /** Path parameters are written `:name`. */
  path: string;
  summary: string;
  right: Right;
  /** A POST's body, or a GET's query; path parameters are merged in. */
  input: Input;
  /** Returns the reply's JSON. `demand` asks for a further right. */
  handle(input: z.output<Input>, collector: Collector, demand: (right: Right) => void): Promise<unknown>;
}

export const route = <Input extends z.ZodType>(definition: Route<Input>): Route => definition;
