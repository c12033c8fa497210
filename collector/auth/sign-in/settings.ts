/** The config file's `sign_in`. No message here may quote a secret. */
import { z } from "zod";
import { durationSchema } from "../../../src/input/duration.ts";
import { MAX_SESSION_DAYS } from "../../../src/store/sign-outs.ts";
import { EVERY_PROJECT, ROLES } from "./roles.ts";

const LOOPBACK = /^(127\.\d+\.\d+\.\d+|\[::1\]|localhost)$/;
const MIN_SECRET_LENGTH = 32;

const text = z.string().trim().min(1, "must not be empty");

/** Codes, tokens and cookies travel over these addresses. */
const secureUrl = z
  .url({ protocol: /^https?$/, error: "expected an https URL", abort: true })
  .refine((given) => {
    const { protocol, hostname } = new URL(given);
    return protocol === "https:" || LOOPBACK.test(hostname);
  }, "expected an https URL: http is allowed only on loopback")
  .refine((given) => !/[?#@]/.test(given), "expected a URL without a user, a query or a fragment");

const roleMappingSchema = z.strictObject({
  group: z.string("expected a group's name or id: put a number in quotes").min(1, "must not be empty"),
  project: text.default("default"),
  role: z.enum(ROLES),
  content: z.boolean().default(true),
});

export const signInSchema = z.strictObject({
  /** Where people open the console, with a final slash. Behind a proxy, no request can be trusted to say that. */
  url: secureUrl.transform((given) => new URL(given).href.replace(/\/?$/, "/")),
  issuer: secureUrl,
  client_id: z.string("expected the client's id: put a number in quotes").trim().min(1, "must not be empty"),
  client_secret: text.optional(),
  client_authentication: z.enum(["client_secret_post", "client_secret_basic"]).default("client_secret_post"),
  scopes: z.array(text).default(["email", "profile"]),
  groups_claim: z
    .union([text.transform((name) => [name]), z.array(text).min(1)], "expected a claim's name, or a list of them")
    .default(["groups"]),
  session_secret: z
    .string("expected a secret that every collector shares: make one with `openssl rand -hex 32`")
    .trim()
    .min(
      MIN_SECRET_LENGTH,
      `expected at least ${MIN_SECRET_LENGTH} characters: make one with \`openssl rand -hex 32\``,
    ),
  session_lifetime: durationSchema("1m", `${MAX_SESSION_DAYS}d`).default(12 * 3_600_000),
  roles: z.array(roleMappingSchema).min(1, "expected at least one group with a role, or nobody could sign in"),
});

export type SignInSettings = z.infer<typeof signInSchema>;

/** A misspelt project would otherwise lock its people out in silence. */
export const unknownProjectErrors = ({ roles }: SignInSettings, projects: string[]) =>
  roles.flatMap(({ project }, index) =>
    project === EVERY_PROJECT || projects.includes(project)
      ? []
      : { path: ["sign_in", "roles", index, "project"], message: `there is no project named ${project}` },
  );
