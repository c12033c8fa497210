/**
 * What a breakdown can group runs by: a built-in dimension, or the key of an attribute.
 *
 *     groupFilter("tenant.id", "acme", []) // { where: ["tenant.id=acme"] }
 */
import type { RunFilterName } from "./run-filter.ts";

/** Each has the filter that selects exactly the runs of one of its groups. */
export const DIMENSIONS = {
  agent: { title: "Agent", filter: "agent" },
  user: { title: "User", filter: "user" },
  release: { title: "Release", filter: "release" },
  model: { title: "Model", filter: "response_model" },
  request_model: { title: "Requested model", filter: "request_model" },
  prompt: { title: "Prompt version", filter: "prompt" },
  conversation: { title: "Conversation", filter: "conversation" },
  service: { title: "Service", filter: "service" },
  environment: { title: "Environment", filter: "environment" },
} as const satisfies Record<string, { title: string; filter: RunFilterName }>;
export type Dimension = keyof typeof DIMENSIONS;

export const isDimension = (by: string): by is Dimension => Object.hasOwn(DIMENSIONS, by);

/** A run can use several models, so it can be in several groups. */
export const isByModel = (by: string): boolean => by === "model" || by === "request_model";

/** This prefix reaches an attribute that has the name of a built-in dimension. */
const PREFIX = "attributes.";
export const attributeKeyOf = (by: string): string => (by.startsWith(PREFIX) ? by.slice(PREFIX.length) : by);
export const byAttribute = (key: string): string => (isDimension(key) || key.startsWith(PREFIX) ? PREFIX + key : key);

export const dimensionTitle = (by: string): string => (isDimension(by) ? DIMENSIONS[by].title : attributeKeyOf(by));

/** Describes the group whose value is `""`. */
export const missingGroup = (by: string): string =>
  isByModel(by) ? "no named model" : `no ${isDimension(by) ? DIMENSIONS[by].title.toLowerCase() : attributeKeyOf(by)}`;

/** The filters to replace, so that a breakdown's own filters select the runs of one group. */
export function groupFilter(by: string, value: string, where: string[]): Record<string, string[]> {
  if (isDimension(by)) return { [DIMENSIONS[by].filter]: [value] };
  const key = attributeKeyOf(by);
  return { where: [...where.filter((term) => !term.startsWith(`${key}=`)), `${key}=${value}`] };
}

export const BREAKDOWN_ORDERS = ["cost", "runs", "failure_rate", "p95", "tokens", "cache_hit_rate", "name"] as const;
export type BreakdownOrder = (typeof BREAKDOWN_ORDERS)[number];

/** The most groups in one reply or one CSV export. */
export const MAX_GROUPS = 50_000;
