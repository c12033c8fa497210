/** The routes that take a browser to the provider and back, and that sign it out. */
import type { Context } from "hono";
import type { Logger } from "pino";
import { UserError } from "../../../src/input/errors.ts";
import { type Place, placeOf, placeSuffix } from "../../../src/output/place.ts";
import { printable } from "../../../src/reports/document/printable.ts";
import type { SignedOut } from "../../api/schemas/session.ts";
import { ApiError } from "../../http/api-error.ts";
import type { App } from "../../http/server.ts";
import { checkOwnPage } from "../browser-guard.ts";
import type { Identity } from "./claims.ts";
import { failurePage, noRolePage, type Page, showPage } from "./pages.ts";
import { CALLBACK_PATH, type Checks, type Provider, providerProblem } from "./provider.ts";
import type { Sessions } from "./sessions.ts";
import type { SignInSettings } from "./settings.ts";
import { SignedCookie } from "./signed-cookie.ts";

/** A sign-in that is at the provider. It is in a cookie, so the browser may come back to any collector. */
interface Attempt {
  checks: Checks;
  place: Place;
  expiresAt: number;
}

const ATTEMPT_LIFETIME_MS = 15 * 60_000;
/** Each tab has its own attempt. More of them would make the request's headers too large for a proxy. */
const MAX_ATTEMPTS = 4;

const idOf = (state: string): string => state.replace(/[^\w-]/g, "").slice(0, 8);

interface Parts {
  settings: SignInSettings;
  provider: Provider;
  sessions: Sessions;
  log: Logger;
}

export function addSignInFlow(app: App, { settings, provider, sessions, log }: Parts): void {
  const attempts = new SignedCookie<Attempt>("attempt_", settings);
  const setCookie = (context: Context, header: string) => context.header("set-cookie", header, { append: true });
  const show = (context: Context, page: Page, place: Place) => showPage(context, page, settings.url, place);
  const redirect = (context: Context, url: string) => {
    context.header("cache-control", "no-store");
    return context.redirect(url, 303);
  };

  app.get("/sign-in", async (context) => {
    const place = placeOf(context.req.query());
    let begun: { url: URL; checks: Checks };
    try {
      begun = await provider.begin(context.req.query("account") === "other");
    } catch (error) {
      const cause = `Runlight cannot use the provider at ${settings.issuer}: ${providerProblem(error)}.`;
      return show(context, failurePage(503, cause, "A key still works meanwhile."), place);
    }
    const { url, checks } = begun;
    for (const id of attempts.idsIn(context.req.header("cookie")).slice(0, 1 - MAX_ATTEMPTS))
      setCookie(context, attempts.clear(id));
    const attempt = { checks, place, expiresAt: Date.now() + ATTEMPT_LIFETIME_MS };
    setCookie(context, await attempts.write(attempt, ATTEMPT_LIFETIME_MS, idOf(checks.state)));
    return redirect(context, url.href);
  });

  app.get(`/${CALLBACK_PATH}`, async (context) => {
    const id = idOf(context.req.query("state") ?? "");
    const attempt = await attempts.read(context.req.header("cookie"), id);
    if (!attempt || attempt.expiresAt <= Date.now()) {
      const cause = `This sign-in was not started in this browser, was already used, or took more than ${ATTEMPT_LIFETIME_MS / 60_000} minutes. Signing in needs cookies.`;
      return show(context, failurePage(400, cause), attempt?.place ?? {});
    }
    const { checks, place } = attempt;
    setCookie(context, attempts.clear(id));

    let identity: Identity;
    try {
      identity = await provider.finish(new URL(context.req.url).search, checks);
    } catch (error) {
      const problem = printable(providerProblem(error)).slice(0, 500);
      log.warn(`a sign-in failed at ${settings.issuer}: ${problem}`);
      return show(context, failurePage(400, `The provider did not confirm who you are: ${problem}.`), place);
    }
    if (!settings.roles.some(({ group }) => identity.groups.includes(group))) {
      log.info(`${printable(identity.name)} tried to sign in, and has no role`);
      return show(context, noRolePage(identity, settings.groups_claim), place);
    }
    try {
      setCookie(context, await sessions.start(identity));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return show(context, failurePage(400, `${error.message}.`), place);
    }
    log.info(`${printable(identity.name)} signed in`);
    return redirect(context, settings.url + placeSuffix(place));
  });

  app.post("/sign-out", async (context) => {
    checkOwnPage(context.env.incoming, settings.url);
    const session = await sessions.find(context.req.header("cookie"), true);
    const everywhere = context.req.query("everywhere") === "true";
    if (everywhere && !session) throw new ApiError(401, "your session has ended: sign in, to end your other sessions");
    const is_stored = session ? await sessions.end(session, everywhere) : true;
    if (session) log.info(`${printable(session.name)} signed out${everywhere ? " everywhere" : ""}`);
    setCookie(context, sessions.clearingCookie);
    return context.json({ is_stored } satisfies SignedOut, 200, { "cache-control": "no-store" });
  });
}
