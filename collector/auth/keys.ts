import { createHash, timingSafeEqual } from "node:crypto";
import { UserError } from "../../src/input/errors.ts";
import { DEFAULT_PROJECT } from "../../src/input/project.ts";
import { groupBy } from "../../src/runs/group-by.ts";
import { ApiError } from "../http/api-error.ts";
import { type Caller, type Permission, PermissionError } from "./caller.ts";
import type { KeyEntry } from "./key-entries.ts";

/** What each kind of key may do, from the most powerful kind to the least. */
const GRANTS: Record<Permission, Permission[]> = {
  admin: ["admin", "write", "read", "ingest"],
  write: ["write", "read"],
  read: ["read"],
  ingest: ["ingest"],
};
const KINDS = Object.keys(GRANTS) as Permission[];

const ANONYMOUS: Caller = {
  name: "anonymous",
  project: DEFAULT_PROJECT,
  permissions: new Set(KINDS),
  seesContent: true,
  allProjects: true,
};

type KeyLists = Record<Permission, KeyEntry[]>;
type ProjectKeys = Record<`${Permission}_keys`, KeyEntry[]>;

/** One place where a key is listed. */
interface Listing extends KeyEntry {
  kind: Permission;
  project: string;
  /** The variable or the setting, for error messages. */
  source: string;
}

const ADMIN_VARIABLE = "RUNLIGHT_ADMIN_KEYS";

const digest = (key: string): Buffer => createHash("sha256").update(key).digest();

/** Finds out who is calling. With no key set and no sign-in, anyone may do anything. */
export class Keys {
  readonly #known: { digest: Buffer; caller: Caller }[];
  readonly #hasSignIn: boolean;

  /** `variables` are the `RUNLIGHT_*_KEYS`. It throws if a key is in two projects. */
  constructor(variables: KeyLists, projects: ReadonlyMap<string, ProjectKeys> = new Map(), hasSignIn = false) {
    this.#hasSignIn = hasSignIn;
    const listings = KINDS.flatMap((kind) => {
      const listed = (keys: KeyEntry[], project: string, source: string): Listing[] =>
        keys.map((entry) => ({ ...entry, kind, project, source }));
      return [
        ...listed(variables[kind], DEFAULT_PROJECT, `RUNLIGHT_${kind.toUpperCase()}_KEYS`),
        ...[...projects].flatMap(([name, own]) => listed(own[`${kind}_keys`], name, `projects.${name}.${kind}_keys`)),
      ];
    });
    this.#known = [...groupBy(listings, ({ key }) => key)].map(([key, own]) => ({
      digest: digest(key),
      caller: callerOf(own as [Listing, ...Listing[]]),
    }));
  }

  get required(): boolean {
    return this.#known.length > 0 || this.#hasSignIn;
  }

  get allowsIngest(): boolean {
    return !this.required || this.#known.some(({ caller }) => caller.permissions.has("ingest"));
  }

  /**
   * Returns the caller whose key is in the `Authorization` header, and throws if there is none. `chosen` is the header
   * `Runlight-Project`, and `permission` is what the request needs, which this does not check.
   */
  identify(authorization: string | undefined, chosen?: string, permission?: Permission): Caller {
    const caller = this.required ? this.#holderOf(authorization) : ANONYMOUS;
    if (!chosen || chosen === caller.project) return caller;
    if (caller.allProjects) return { ...caller, project: chosen };
    // An exporter drops what is refused, so its spans go to its key's project. A reader must not be shown that
    // project's data as if it were another's.
    if (permission === "ingest") return caller;
    throw new PermissionError(
      403,
      `this key belongs to the project ${caller.project}, and only a key in ${ADMIN_VARIABLE} may choose another`,
    );
  }

  #holderOf(authorization: string | undefined): Caller {
    const key = keyIn(authorization ?? "");
    if (!key) throw new ApiError(401, "a key is needed: send it as Authorization: Bearer KEY");
    // Digests have one length, and every one is compared, so the time taken says nothing about the keys.
    const offered = digest(key);
    const [match] = this.#known.filter((known) => timingSafeEqual(known.digest, offered));
    if (!match) throw new ApiError(401, "the key is not known");
    return match.caller;
  }
}

/** The listings are all of one key, with the most powerful kind first. */
function callerOf(listings: [Listing, ...Listing[]]): Caller {
  const [{ key, kind, project, source }] = listings;
  const other = listings.find((each) => each.project !== project);
  if (other)
    throw new UserError(
      `${source} and ${other.source} hold the same key: a key names its project, so it can have only one`,
    );
  return {
    name: listings.find(({ name }) => name)?.name ?? `${kind} key ${digest(key).toString("hex", 0, 3)}`,
    project,
    permissions: new Set(listings.flatMap((each) => GRANTS[each.kind])),
    seesContent: listings.every(({ content }) => content !== false),
    ...(source === ADMIN_VARIABLE && { allProjects: true }),
  };
}

/** Browsers and Langfuse clients send Basic credentials; there the key is the password. */
function keyIn(authorization: string): string | undefined {
  const [, scheme, value = ""] = /^(bearer|basic) +(.*)$/i.exec(authorization.trim()) ?? [];
  if (scheme?.toLowerCase() !== "basic") return value;
  const [user, ...password] = Buffer.from(value, "base64").toString().split(":");
  return password.join(":") || user;
}
