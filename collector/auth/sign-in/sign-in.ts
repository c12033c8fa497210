import type { Context } from "hono";
import type { Logger } from "pino";
import { placeOf, placeSuffix } from "../../../src/output/place.ts";
import { printable } from "../../../src/reports/document/printable.ts";
import type { SignOutTable } from "../../../src/store/sign-outs.ts";
import type { App, Environment } from "../../http/server.ts";
import { repeat } from "../../runtime/repeat.ts";
import { waitAtMost } from "../../runtime/wait-at-most.ts";
import { checkOwnPage } from "../browser-guard.ts";
import { type Caller, PermissionError, requirePermission } from "../caller.ts";
import type { Keys } from "../keys.ts";
import { addSignInFlow } from "./flow.ts";
import { KEY_PATH, showPage, WELCOME } from "./pages.ts";
import { Provider, providerProblem } from "./provider.ts";
import { membershipsOf, ROLE_PERMISSIONS } from "./roles.ts";
import { Sessions } from "./sessions.ts";
import type { SignInSettings } from "./settings.ts";

/** The console's own files, which a link from any site may open. */
const CONSOLE_FILES = /^\/(console\/.*)?$/;
/** What the console needs in order to say that ClickHouse is down. */
const STATUS_ROUTES = /^\/api\/v1\/(session|health|dashboards|alerts|receivers)$/;
const SAVE_INTERVAL_MS = 2000;

/** Signs people in with OpenID Connect, and turns a request's session into its caller. */
export class SignIn {
  readonly #settings: SignInSettings;
  readonly #projects: string[];
  readonly #table: SignOutTable;
  readonly #log: Logger;
  readonly #provider: Provider;
  readonly #sessions: Sessions;
  readonly #stopping = new AbortController();

  constructor(settings: SignInSettings, projects: string[], table: SignOutTable, log: Logger) {
    this.#settings = settings;
    this.#projects = projects;
    this.#table = table;
    this.#log = log;
    this.#provider = new Provider(settings);
    this.#sessions = new Sessions(settings, table);
  }

  /** It waits for neither the provider nor ClickHouse. Both are tried once, so that a mistake shows in the log at once. */
  start(): void {
    const warn = (message: string) => this.#stopping.signal.aborted || this.#log.warn(printable(message));
    this.#provider.discover().catch((error) => {
      warn(`nobody can sign in until the provider at ${this.#settings.issuer} works: ${providerProblem(error)}`);
    });
    this.#table.since(Date.now()).catch(({ message }: Error) => warn(message));
    void repeat("storing sign-outs", SAVE_INTERVAL_MS, this.#sessions.saveSignOuts, this.#stopping.signal, this.#log);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await waitAtMost(SAVE_INTERVAL_MS, this.#sessions.saveSignOuts()).catch(() => {});
    await this.#table.close();
  }

  addRoutes(app: App, keys: Keys): void {
    addSignInFlow(app, {
      settings: this.#settings,
      provider: this.#provider,
      sessions: this.#sessions,
      log: this.#log,
    });
    // A browser sends the key to all that is beside this path, so it must not be under `sign-in/`.
    app.get(`/${KEY_PATH}`, (context) => {
      requirePermission(keys.identify(context.req.header("authorization")), "read");
      return context.redirect(`./${placeSuffix(placeOf(context.req.query()))}`, 303);
    });
  }

  /** Whether this is the one page at which the browser is to prompt for a key. */
  asksForKey({ req }: Context): boolean {
    return req.path === `/${KEY_PATH}`;
  }

  /** What a browser gets in place of a page that needs a caller. */
  showWelcome(context: Context): Promise<Response> {
    return showPage(context, WELCOME, this.#settings.url, placeOf(context.req.query()));
  }

  /** Returns undefined if the request has no session. Without `chosen`, the caller is in the first of their projects. */
  async identify({ req, env }: Context<Environment>, chosen: string | undefined): Promise<Caller | undefined> {
    const isFile = CONSOLE_FILES.test(req.path);
    const session = await this.#sessions.find(env.incoming.headers.cookie, isFile || STATUS_ROUTES.test(req.path));
    const memberships = session ? membershipsOf(session.groups, this.#settings.roles, this.#projects) : [];
    // If the config has taken a person's last role away, their next sign-in explains that.
    if (!session || memberships.length === 0) return undefined;
    if (!isFile) checkOwnPage(env.incoming, this.#settings.url);
    const membership = memberships.find(({ project }) => !chosen || project === chosen);
    // The answer is the same for a project that does not exist, so that it gives no name away.
    if (!membership) throw new PermissionError(403, "you have no role in that project");
    const { project, role, seesContent } = membership;
    const person = { expiresAt: session.expiresAt, memberships };
    return { name: session.name, project, permissions: ROLE_PERMISSIONS[role], seesContent, person };
  }
}
