/**
 * A session lives in a signed cookie, so signing in and the health page need no ClickHouse, on any collector. Only a
 * sign-out is stored, as a hash.
 */
import { createHash, randomBytes } from "node:crypto";
import { UserError } from "../../../src/input/errors.ts";
import type { SignOut } from "../../../src/store/sign-outs.ts";
import { coalesce } from "../../runtime/coalesce.ts";
import { waitAtMost } from "../../runtime/wait-at-most.ts";
import type { Identity } from "./claims.ts";
import type { SignInSettings } from "./settings.ts";
import { SignedCookie } from "./signed-cookie.ts";

export interface Session {
  secret: string;
  subject: string;
  name: string;
  /** Only those that had a role at sign-in. Their roles are looked up for each request. */
  groups: string[];
  startedAt: number;
  expiresAt: number;
}

export interface SignOutStore {
  add(signOuts: SignOut[]): Promise<void>;
  since(time: number): Promise<SignOut[]>;
}

/** The longest that a collector goes on accepting a session which was signed out at another. */
export const SIGN_OUT_DELAY_MS = 2000;
const STATUS_WAIT_MS = 1000;
const SAVE_WAIT_MS = 10_000;
/** Browsers drop a larger cookie in silence. */
const MAX_COOKIE_BYTES = 4096;

const hashOf = (kind: "session" | "person", text: string): string =>
  createHash("sha256").update(`${kind} ${text}`).digest("hex");

export class Sessions {
  readonly #settings: SignInSettings;
  readonly #store: SignOutStore;
  readonly #now: () => number;
  readonly #cookie: SignedCookie<Session>;
  /** The time of the last sign-out, by the hash of a session or of a person. */
  readonly #signOuts = new Map<string, number>();
  readonly #unsaved: SignOut[] = [];
  #load: { startedAt: number; isRunning: boolean; done: Promise<void> } | undefined;

  constructor(settings: SignInSettings, store: SignOutStore, now = Date.now) {
    this.#settings = settings;
    this.#store = store;
    this.#now = now;
    this.#cookie = new SignedCookie("session", settings);
  }

  /** Returns the `Set-Cookie` header of a new session. */
  async start({ subject, name, groups }: Identity): Promise<string> {
    const { roles, session_lifetime } = this.#settings;
    const startedAt = this.#now();
    const session: Session = {
      secret: randomBytes(32).toString("base64url"),
      subject,
      name,
      groups: groups.filter((each) => roles.some(({ group }) => group === each)),
      startedAt,
      expiresAt: startedAt + session_lifetime,
    };
    const header = await this.#cookie.write(session, session_lifetime);
    if (header.length <= MAX_COOKIE_BYTES) return header;
    throw new UserError(`${session.groups.length} of your groups have a role, which is more than a cookie can hold`);
  }

  /**
   * Returns the session in a `Cookie` header, unless it has ended. It throws if the sign-outs cannot be read. A request
   * that `isForStatus` is then answered by what this collector knows, since it is how a person learns of the outage.
   */
  async find(header: string | undefined, isForStatus: boolean): Promise<Session | undefined> {
    const session = await this.#cookie.read(header);
    if (!session) return undefined;
    // A shorter lifetime also applies to the sessions that exist.
    session.expiresAt = Math.min(session.expiresAt, session.startedAt + this.#settings.session_lifetime);
    if (this.#hasEnded(session)) return undefined;
    const { startedAt, done } = this.#loadSignOuts();
    if (isForStatus) await waitAtMost(Math.max(0, startedAt + STATUS_WAIT_MS - this.#now()), done).catch(() => {});
    else await done;
    return this.#hasEnded(session) ? undefined : session;
  }

  /** Ends the session here at once, or all of its person's. Returns whether the other collectors can know it yet. */
  async end(session: Session, everywhere: boolean): Promise<boolean> {
    const hashes = [hashOf("session", session.secret), ...(everywhere ? [hashOf("person", session.subject)] : [])];
    const signOuts = hashes.map((hash) => ({ hash, at: this.#now() }));
    this.#remember(signOuts);
    this.#unsaved.push(...signOuts);
    const saved = this.saveSignOuts().then(() => true);
    return (await waitAtMost(SAVE_WAIT_MS, saved).catch(() => false)) ?? false;
  }

  /** The `Set-Cookie` header that removes a session from the browser. */
  get clearingCookie(): string {
    return this.#cookie.clear();
  }

  /** It makes no query unless a sign-out is waiting. */
  readonly saveSignOuts = coalesce(async () => {
    const waiting = [...this.#unsaved];
    if (waiting.length > 0) await this.#store.add(waiting);
    this.#unsaved.splice(0, waiting.length);
  });

  #hasEnded({ secret, subject, startedAt, expiresAt }: Session): boolean {
    const personSignedOutAt = this.#signOuts.get(hashOf("person", subject)) ?? -1;
    return expiresAt <= this.#now() || this.#signOuts.has(hashOf("session", secret)) || personSignedOutAt >= startedAt;
  }

  #loadSignOuts(): { startedAt: number; done: Promise<void> } {
    const startedAt = this.#now();
    if (this.#load && (this.#load.isRunning || startedAt - this.#load.startedAt < SIGN_OUT_DELAY_MS)) return this.#load;
    // The margin covers collectors whose clocks differ.
    const oldest = startedAt - this.#settings.session_lifetime - 3_600_000;
    const done = this.#store
      .since(oldest)
      .then((stored) => {
        this.#remember(stored);
        for (const [hash, at] of this.#signOuts) if (at < oldest) this.#signOuts.delete(hash);
      })
      .finally(() => (load.isRunning = false));
    const load = { startedAt, isRunning: true, done };
    this.#load = load;
    return load;
  }

  #remember(signOuts: SignOut[]): void {
    for (const { hash, at } of signOuts) this.#signOuts.set(hash, Math.max(at, this.#signOuts.get(hash) ?? 0));
  }
}
