import { createHash, timingSafeEqual } from "node:crypto";
import { ApiError } from "../http/api-error.ts";
import { type Caller, type Permission, requirePermission } from "./caller.ts";

/** What each kind of key may do, from the most powerful kind to the least. */
const GRANTS: Record<Permission, Permission[]> = {
  admin: ["admin", "write", "read", "ingest"],
  write: ["write", "read"],
  read: ["read"],
  ingest: ["ingest"],
};
const KINDS = Object.keys(GRANTS) as Permission[];

const ANONYMOUS: Caller = { name: "anonymous", permissions: new Set(KINDS), seesContent: true };

const digest = (key: string): Buffer => createHash("sha256").update(key).digest();

/** Finds out who is calling. With no key set, anyone may do anything. */
export class Keys {
  readonly #known: { digest: Buffer; caller: Caller }[];

  constructor(keys: Record<Permission, string[]>) {
    this.#known = [...new Set(Object.values(keys).flat())].map((key) => {
      const kinds = KINDS.filter((kind) => keys[kind].includes(key));
      const name = `${kinds[0]} key ${digest(key).toString("hex", 0, 3)}`;
      return {
        digest: digest(key),
        caller: { name, permissions: new Set(kinds.flatMap((kind) => GRANTS[kind])), seesContent: true },
      };
    });
  }

  get required(): boolean {
    return this.#known.length > 0;
  }

  /** Returns the caller, and throws unless the `Authorization` header holds a key with the permission. */
  authorize(permission: Permission, authorization: string | undefined): Caller {
    if (!this.required) return ANONYMOUS;
    const key = keyIn(authorization ?? "");
    if (!key) throw new ApiError(401, "a key is needed: send it as Authorization: Bearer KEY");
    // Digests have one length, and every one is compared, so the time taken says nothing about the keys.
    const offered = digest(key);
    const [match] = this.#known.filter((known) => timingSafeEqual(known.digest, offered));
    if (!match) throw new ApiError(401, "the key is not known");
    requirePermission(match.caller, permission);
    return match.caller;
  }
}

/** Browsers and Langfuse clients send Basic credentials; there the key is the password. */
function keyIn(authorization: string): string | undefined {
  const [, scheme, value = ""] = /^(bearer|basic) +(.*)$/i.exec(authorization.trim()) ?? [];
  if (scheme?.toLowerCase() !== "basic") return value;
  const [user, ...password] = Buffer.from(value, "base64").toString().split(":");
  return password.join(":") || user;
}
