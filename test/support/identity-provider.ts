/** A real OpenID provider on loopback. Its form asks only for an account's id, and it needs no consent. */
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

export const CLIENT = { client_id: "runlight", client_secret: "the secret: of/the+client" };

const FORM = `<!doctype html><title>Provider</title><link rel="icon" href="data:,">
<form method="post"><input name="account" aria-label="Account"><button>Continue</button></form>`;

/**
 * `accounts` maps an id to its claims. Those under `idToken` are in the ID token, and the rest only in the userinfo.
 * While `isDown`, every connection is cut. `changeIdToken` can alter a token after it is signed.
 */
export async function startIdentityProvider(redirectUri, accounts) {
  const server = createServer((request, response) =>
    self.isDown ? request.socket.destroy() : handle(request, response),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
  const provider = new Provider(issuer, {
    clients: [{ ...CLIENT, redirect_uris: [redirectUri] }],
    jwks: { keys: [key] },
    cookies: { keys: ["test"] },
    pkce: { required: () => true },
    claims: { email: ["email", "email_verified"], profile: ["preferred_username"], groups: ["groups"] },
    conformIdTokenClaims: false,
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    // The library's own pages load a font from the internet.
    features: { devInteractions: { enabled: false } },
    renderError(context, out) {
      context.body = out;
    },
    findAccount(_, sub) {
      const { idToken, ...userInfo } = accounts[sub];
      return { accountId: sub, claims: (use) => ({ sub, ...(use === "id_token" ? idToken : userInfo) }) };
    },
  });
  provider.use(async (context, next) => {
    await next();
    if (self.changeIdToken && context.body?.id_token) context.body.id_token = self.changeIdToken(context.body.id_token);
  });
  const protocol = provider.callback();
  const handle = (request, response) =>
    (request.url.startsWith("/interaction/") ? interact : protocol)(request, response);

  async function interact(request, response) {
    if (request.method === "GET") return response.setHeader("content-type", "text/html").end(FORM);
    const accountId = new URLSearchParams(String(Buffer.concat(await request.toArray()))).get("account");
    if (!(accountId in accounts))
      return provider.interactionFinished(request, response, { error: "access_denied", error_description: accountId });
    const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
    grant.addOIDCScope("openid email profile groups");
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }

  const self = {
    issuer,
    isDown: false,
    changeIdToken: undefined,
    stop: () => server.close().closeAllConnections(),
  };
  return self;
}
