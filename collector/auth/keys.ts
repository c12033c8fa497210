import { createHash, timingSafeEqual } from "node:crypto";
import { Refusal } from "../http/api-error.ts";

export type Right = "ingest" | "read" | "admin";

const digest = (key: string): Buffer => createHash("sha256").update(key).digest();

/** Who may do what. With no key set, anyone may do anything. */
export class Keys {
  readonly #known: { right: Right; digest: Buffer }[];

  constructor(keys: Record<Right, string[]>) {
    this.#known = Object.entries(keys).flatMap(([right, list]) =>
      list.map((key) => ({ right: right as Right, digest: digest(key) })),
    );
  }

  get required(): boolean {
    return this.#known.length > 0;
  }

  /** Throws unless the `Authorization` header holds a key with the right. */
  demand(right: Right, authorization: string | undefined): void {
    if (!this.required) return;
    const key = keyIn(authorization ?? "");
    if (!key) throw new Refusal(401, "a key is needed: send it as Authorization: Bearer KEY");
    // Digests have one length, and every one is compared, so the time taken says nothing about the keys.
    const offered = digest(key);
    const rights = this.#known.filter((known) => timingSafeEqual(known.digest, offered)).map((known) => known.right);
    if (rights.length === 0) throw new Refusal(401, "the key is not known");
    if (!rights.includes(right) && !rights.includes("admin")) {
      throw new Refusal(
        403,
        `this needs ${right === "admin" ? "an admin key" : `a key for ${right}, or an admin key`}`,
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
