import { createHash, timingSafeEqual } from "node:crypto";
import { ApiError } from "../http/api-error.ts";

export type Permission = "ingest" | "read" | "admin";

const digest = (key: string): Buffer => createHash("sha256").update(key).digest();

/** Who may do what. With no key set, anyone may do anything. */
export class Keys {
  readonly #known: { permission: Permission; digest: Buffer }[];

  constructor(keys: Record<Permission, string[]>) {
    this.#known = Object.entries(keys).flatMap(([permission, list]) =>
      list.map((key) => ({ permission: permission as Permission, digest: digest(key) })),
    );
  }

  get required(): boolean {
    return this.#known.length > 0;
  }

  /** Throws unless the `Authorization` header holds a key with the permission. */
  authorize(permission: Permission, authorization: string | undefined): void {
    if (!this.required) return;
    const key = keyIn(authorization ?? "");
    if (!key) throw new ApiError(401, "a key is needed: send it as Authorization: Bearer KEY");
    // Digests have one length, and every one is compared, so the time taken says nothing about the keys.
    const offered = digest(key);
    const permissions = this.#known
      .filter((known) => timingSafeEqual(known.digest, offered))
      .map((known) => known.permission);
    if (permissions.length === 0) throw new ApiError(401, "the key is not known");
    if (!permissions.includes(permission) && !permissions.includes("admin")) {
      throw new ApiError(
        403,
        `this needs ${permission === "admin" ? "an admin key" : `a key for ${permission}, or an admin key`}`,
      );
    }
  }
}

/** Browsers and Langfuse clients send Basic credentials; there the key is the password. */
function keyIn(authorization: string): string | undefined {
  const [, scheme, value = ""] = /^(bearer|basic) +(.*)$/i.exec(authorization.trim()) ?? [];
  if (scheme?.toLowerCase() !== "basic") return value;
  const [user, ...password] = Buffer.from(value, "base64").toString().split(":");
  return password.join(":") || user;
}
