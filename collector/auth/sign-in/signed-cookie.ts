import { createHash, createHmac } from "node:crypto";
import { type CookieOptions, parse, parseSigned, serialize, serializeSigned } from "hono/utils/cookie";
import type { SignInSettings } from "./settings.ts";

/**
 * A cookie that holds JSON, which any collector with the same settings can verify. Each `purpose` has its own key, so
 * one cookie cannot pass for another. An `id` tells several cookies of one purpose apart.
 */
export class SignedCookie<Value> {
  readonly #name: string;
  readonly #key: string;
  readonly #options: CookieOptions;

  constructor(purpose: string, { url, issuer, client_id, session_secret }: SignInSettings) {
    const secure = url.startsWith("https:");
    // Installations on other ports or paths of one host share the browser's cookies.
    const installation = createHash("sha256").update(url).digest("hex").slice(0, 6);
    // A browser lets no other host, not even a subdomain, set a cookie that has this prefix.
    this.#name = `${secure ? "__Host-" : ""}runlight_${installation}_${purpose}`;
    this.#key = createHmac("sha256", session_secret).update([purpose, url, issuer, client_id].join("\n")).digest("hex");
    // With Strict, a link in a notification would arrive without the session.
    this.#options = { path: "/", httpOnly: true, secure, sameSite: "Lax" };
  }

  /** Returns the value of a `Set-Cookie` header. */
  write(value: Value, lifetimeMs: number, id = ""): Promise<string> {
    const encoded = Buffer.from(JSON.stringify(value)).toString("base64url");
    return serializeSigned(this.#name + id, encoded, this.#key, { ...this.#options, maxAge: lifetimeMs / 1000 });
  }

  /** Returns the value of a `Set-Cookie` header. */
  clear(id = ""): string {
    return serialize(this.#name + id, "", { ...this.#options, maxAge: 0 });
  }

  async read(header: string | undefined, id = ""): Promise<Value | undefined> {
    if (!header) return undefined;
    const name = this.#name + id;
    const encoded = (await parseSigned(header, this.#key, name))[name];
    return encoded ? JSON.parse(Buffer.from(encoded, "base64url").toString()) : undefined;
  }

  /** Browsers send the oldest cookie first. */
  idsIn(header = ""): string[] {
    const names = Object.keys(parse(header)).filter((name) => name.startsWith(this.#name));
    return names.map((name) => name.slice(this.#name.length)).filter((id) => /^[\w-]+$/.test(id));
  }
}
