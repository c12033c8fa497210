/** The authorization code flow with PKCE. Nothing here runs for a request that already has a session. */
import * as oidc from "openid-client";
import { errorMessage } from "../../../src/input/errors.ts";
import { networkProblemIn } from "../../../src/input/network-errors.ts";
import { claimOf, type Identity, identityOf, nameIn } from "./claims.ts";
import type { SignInSettings } from "./settings.ts";

/** The random values that tie the provider's answer to the browser that asked. */
export interface Checks {
  state: string;
  nonce: string;
  verifier: string;
}

export const CALLBACK_PATH = "sign-in/callback";

const TIMEOUT_SECONDS = 10;
/** It is short, so that a person is told that the provider is down, and is not sent to a page that does not load. */
const DISCOVERY_TTL_MS = 10_000;

export class Provider {
  readonly #settings: SignInSettings;
  #discovery: { at: number; configuration: Promise<oidc.Configuration> } | undefined;

  constructor(settings: SignInSettings) {
    this.#settings = settings;
  }

  discover(): Promise<oidc.Configuration> {
    if (this.#discovery && Date.now() - this.#discovery.at < DISCOVERY_TTL_MS) return this.#discovery.configuration;
    const { issuer, client_id, client_secret, client_authentication } = this.#settings;
    const withSecret = client_authentication === "client_secret_basic" ? oidc.ClientSecretBasic : oidc.ClientSecretPost;
    const server = new URL(issuer);
    const configuration = oidc.discovery(
      server,
      client_id,
      {},
      client_secret ? withSecret(client_secret) : oidc.None(),
      {
        timeout: TIMEOUT_SECONDS,
        execute: [
          oidc.enableNonRepudiationChecks,
          ...(server.protocol === "http:" ? [oidc.allowInsecureRequests] : []),
        ],
      },
    );
    this.#discovery = { at: Date.now(), configuration };
    configuration.catch(() => (this.#discovery = undefined));
    return configuration;
  }

  /** With `asksAgain`, the provider shows its form even if it remembers the person. */
  async begin(asksAgain: boolean): Promise<{ url: URL; checks: Checks }> {
    const checks = { state: oidc.randomState(), nonce: oidc.randomNonce(), verifier: oidc.randomPKCECodeVerifier() };
    const url = oidc.buildAuthorizationUrl(await this.discover(), {
      redirect_uri: this.#settings.url + CALLBACK_PATH,
      scope: [...new Set(["openid", ...this.#settings.scopes])].join(" "),
      state: checks.state,
      nonce: checks.nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(checks.verifier),
      code_challenge_method: "S256",
      ...(asksAgain && { prompt: "login" }),
    });
    return { url, checks };
  }

  /** `query` is that of the callback. The tokens are used here and then dropped. */
  async finish(query: string, { state, nonce, verifier }: Checks): Promise<Identity> {
    const { url, groups_claim } = this.#settings;
    const configuration = await this.discover();
    const tokens = await oidc.authorizationCodeGrant(configuration, new URL(CALLBACK_PATH + query, url), {
      expectedState: state,
      expectedNonce: nonce,
      pkceCodeVerifier: verifier,
    });
    // The library requires an ID token whenever it expects a nonce.
    const claims = tokens.claims() as oidc.IDToken;
    const isComplete = nameIn(claims) && groups_claim.every((name) => claimOf(claims, name) !== undefined);
    if (isComplete || !configuration.serverMetadata().userinfo_endpoint) return identityOf(claims, groups_claim);
    const userInfo = await oidc.fetchUserInfo(configuration, tokens.access_token, claims.sub);
    return identityOf({ ...userInfo, ...claims }, groups_claim);
  }
}

/** Says what went wrong with the provider, without a token or a secret. */
export function providerProblem(error: unknown): string {
  const refusal = refusalIn(error);
  if (refusal)
    return `it answered ${refusal.error}${refusal.error_description ? ` (${refusal.error_description})` : ""}`;
  if (!(error instanceof oidc.ClientError)) return networkProblemIn(errorMessage(error)) ?? errorMessage(error);
  if (error.code === "OAUTH_TIMEOUT") return `it did not answer within ${TIMEOUT_SECONDS} seconds`;
  const { cause } = error;
  if (cause instanceof Response) return `${cause.url} answered with the status ${cause.status}, and not as expected`;
  return cause instanceof Error ? `${error.message}: ${cause.message}` : error.message;
}

function refusalIn(error: unknown): { error?: string; error_description?: string } | undefined {
  if (error instanceof oidc.AuthorizationResponseError || error instanceof oidc.ResponseBodyError) return error;
  if (error instanceof oidc.WWWAuthenticateChallengeError)
    return { error: `with the status ${error.status}`, ...error.cause[0]?.parameters };
  return undefined;
}
