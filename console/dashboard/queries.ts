import type { DashboardQuery, DashboardResult } from "../../collector/api/schemas/dashboards.ts";
import { post } from "../api.ts";

type Part = "panels" | "variables" | "annotations";

export const queryDashboard = (
  dashboard: string,
  part: Part,
  id: string,
  request: DashboardQuery,
  signal: AbortSignal,
) => post<DashboardResult>(`dashboards/${dashboard}/${part}/${id}`, request, signal);

export async function optionsOf(dashboard: string, id: string, request: DashboardQuery, signal: AbortSignal) {
  const { rows } = await queryDashboard(dashboard, "variables", id, request, signal);
  return rows.map(({ name }) => String(name));
}
