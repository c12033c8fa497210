/** The companies that use the demo's agents. A few large ones send most of the traffic. */
import { crc32 } from "node:zlib";
import type { Script } from "./script.ts";

export interface Tenant {
  id: string;
  plan: "enterprise" | "team" | "free";
  /** Its requests are served in this region. */
  region: string;
}

/** Each tenant with its share of the users, in percent. */
const TENANTS: [share: number, tenant: Tenant][] = [
  [31, { id: "acme", plan: "enterprise", region: "us-east-1" }],
  [22, { id: "northwind", plan: "enterprise", region: "eu-west-1" }],
  [14, { id: "globex", plan: "team", region: "us-east-1" }],
  [11, { id: "alpine-supply", plan: "team", region: "eu-west-1" }],
  [9, { id: "kestrel-sports", plan: "team", region: "ap-southeast-2" }],
  [6, { id: "harbor-goods", plan: "team", region: "us-east-1" }],
  [4, { id: "fjord-gear", plan: "free", region: "eu-west-1" }],
  [3, { id: "trailhead", plan: "free", region: "us-east-1" }],
];
const BY_PERCENT = TENANTS.flatMap(([share, tenant]) => Array<Tenant>(share).fill(tenant));

/** A user always belongs to the same tenant. A trial has none. */
export const tenantOf = ({
  userId,
  request,
  trial,
}: Pick<Script, "userId" | "request" | "trial">): Tenant | undefined =>
  trial ? undefined : BY_PERCENT[crc32(userId ?? request) % BY_PERCENT.length];

export const tenantAttributes = (tenant: Tenant | undefined) => ({
  "tenant.id": tenant?.id,
  "tenant.plan": tenant?.plan,
});
