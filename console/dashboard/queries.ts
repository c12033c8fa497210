import type { QueryReply, QueryRequest } from "../../dashboards/definition.ts";
import { post } from "../api.ts";

type Part = "panels" | "variables" | "annotations";

export const ask = (dashboard: string, part: Part, id: string, request: QueryRequest, signal: AbortSignal) =>
  post<QueryReply>(`dashboards/${dashboard}/${part}/${id}`, request, signal);

export async function optionsOf(dashboard: string, id: string, request: QueryRequest, signal: AbortSignal) {
  const { rows } = await ask(dashboard, "variables", id, request, signal);
  return rows.map(({ name }) => String(name));
}
