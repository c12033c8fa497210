/** Reads a person from what an OpenID provider says about them. */

export type Claims = Record<string, unknown>;

export interface Identity {
  /** The provider's id for the person, which outlasts a change of name. */
  subject: string;
  name: string;
  groups: string[];
  /** Why there may be groups that the provider did not send. */
  missingGroups?: "no_claim" | "too_many";
}

const MAX_NAME_LENGTH = 200;

const isText = (value: unknown): value is string => typeof value === "string" && value !== "";

/** A name is tried whole first, because Auth0's claims are URLs. Keycloak nests its roles, as in `realm_access.roles`. */
export function claimOf(claims: Claims, name: string): unknown {
  const child = (parent: unknown, key: string): unknown =>
    typeof parent === "object" && parent !== null && Object.hasOwn(parent, key) ? (parent as Claims)[key] : undefined;
  return child(claims, name) ?? name.split(".").reduce(child, claims) ?? undefined;
}

/** Not the claim `name`, which is not unique, and which most providers let a person choose. */
export const nameIn = ({ email, email_verified, preferred_username }: Claims): string | undefined =>
  [String(email_verified) === "false" ? undefined : email, preferred_username].find(isText);

export function identityOf(claims: Claims & { sub: string }, groupClaims: string[]): Identity {
  // At some providers, anyone can put any address in their profile.
  const trusted = groupClaims.filter((name) => name !== "email" || String(claims.email_verified) === "true");
  const values = trusted.map((name) => claimOf(claims, name)).filter((value) => value !== undefined);
  const identity = {
    subject: claims.sub,
    name: (nameIn(claims) ?? claims.sub).slice(0, MAX_NAME_LENGTH).toWellFormed(),
    groups: [...new Set(values.flat().filter(isText))],
  };
  // Past 200 groups, Entra ID sends a pointer to its Graph API in place of the claim.
  if (groupClaims.some((name) => claimOf(claims, `_claim_names.${name}`)))
    return { ...identity, missingGroups: "too_many" };
  return values.length === 0 ? { ...identity, missingGroups: "no_claim" } : identity;
}
