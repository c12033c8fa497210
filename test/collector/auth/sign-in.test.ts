import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { loadConfig } from "../../../collector/config.ts";
import { Database } from "../../../src/store/database.ts";
import { configFile, startCollector } from "../../support/collector.ts";
import { CLIENT, startIdentityProvider } from "../../support/identity-provider.ts";
import { sessionHeaders, signInSection } from "../../support/sessions.ts";

const URL_OF_CONSOLE = "https://runlight.example/";
const ACCOUNTS = {
  inToken: { idToken: { email: "token@example.com", groups: ["staff"] }, groups: ["ops"] },
  inUserInfo: { email: "info@example.com", groups: ["ops"] },
  outsider: { email: "<b>@example.com", groups: ["<script>choir"] },
};
const ROLES = [
  { group: "staff", role: "viewer", content: false },
  { group: "ops", role: "responder" },
  { group: "owners", project: "*", role: "admin" },
];

describe("with sign-in and no keys", () => {
  let provider;
  let section;
  let collector;
  beforeAll(async () => {
    provider = await startIdentityProvider(`${URL_OF_CONSOLE}sign-in/callback`, ACCOUNTS);
    const client = { ...CLIENT, client_authentication: "client_secret_basic", scopes: ["email", "groups"] };
    section = signInSection({ ...client, issuer: provider.issuer, roles: ROLES });
    provider.isDown = true;
    collector = await startCollector({ config: { sign_in: section } });
  });
  afterAll(() => Promise.all([collector?.stop("SIGKILL"), provider?.stop()]));

  /** Keeps cookies as a browser does, and follows no redirect by itself. */
  function visitor() {
    const jar = new Map();
    async function open(address, init = {}) {
      const headers = { cookie: [...jar].map((pair) => pair.join("=")).join("; "), ...init.headers };
      const reply = await fetch(address.replace(URL_OF_CONSOLE, `${collector.url}/`), {
        ...init,
        headers,
        redirect: "manual",
      });
      for (const [, name, value] of reply.headers.getSetCookie().map((line) => /^(.*?)=([^;]*)/.exec(line)))
        value ? jar.set(name, value) : jar.delete(name);
      return reply;
    }
    const next = async (...request) => new URL((await open(...request)).headers.get("location"), request[0]).href;
    /** Returns the callback that the provider sends the browser to. `change` can alter what the provider is asked. */
    async function toCallback(account, { query = "", change = (url) => url } = {}) {
      const form = await next(change(await next(`${URL_OF_CONSOLE}sign-in${query}`)));
      return next(await next(form, { method: "POST", body: new URLSearchParams({ account }) }));
    }
    const session = () => open(`${URL_OF_CONSOLE}api/v1/session`);
    return { jar, open, toCallback, session };
  }
  const as = (group, more) => sessionHeaders(section, { groups: [group], ...more });
  const status = async (reply) => (await reply).status;

  it("starts while the provider is down, tells a person so, and keeps the sessions that exist", async () => {
    await expect.poll(collector.output, { timeout: 30_000 }).toContain("nobody can sign in until the provider");
    const reply = await collector.request("/sign-in");
    expect([reply.status, await reply.text()]).toEqual([503, expect.stringContaining("cannot use the provider")]);
    expect(await status(collector.request("/api/v1/runs", { headers: await as("staff") }))).toBe(200);
  });

  it("opens nothing to an anonymous caller, and says at the start what ingest needs", async () => {
    const reads = ["/", "/console/console.js", "/metrics", "/api/v1/session", "/api/v1/health"];
    const replies = [...reads.map((path) => collector.request(path)), collector.post("/v1/traces", {})];
    expect(await Promise.all(replies.map(status))).toEqual(replies.map(() => 401));
    await expect.poll(collector.output, { timeout: 30_000 }).toMatch(/no key can send spans.*RUNLIGHT_INGEST_KEYS/);
  });

  describe("at the provider", () => {
    beforeAll(() => {
      provider.isDown = false;
    });

    it.each([
      ["inToken", "token@example.com", { role: "viewer", permissions: ["read"], sees_content: false }],
      ["inUserInfo", "info@example.com", { role: "responder", permissions: ["read", "write"], sees_content: true }],
    ])("a person whose groups are %s gets their role", async (account, name, access) => {
      const { open, toCallback, session } = visitor();
      const reply = await open(await toCallback(account, { query: "?project=default&page=%23/runs%3Fq%3Da" }));
      expect(reply.headers.get("location")).toBe(`${URL_OF_CONSOLE}?project=default#/runs?q=a`);
      expect(await (await session()).json()).toMatchObject({ kind: "person", name, projects: [access] });
    });

    it.each([
      ["with no role", "outsider", 403, "The provider sent these groups: &lt;script&gt;choir."],
      ["whom the provider refuses", "unknown", 400, "it answered access_denied (unknown)"],
    ])("a person %s is told why, and gets no session", async (_, account, code, text) => {
      const { open, toCallback, session } = visitor();
      const reply = await open(await toCallback(account));
      expect([reply.status, await reply.text(), await status(session())]).toEqual([
        code,
        expect.stringContaining(text),
        401,
      ]);
    });

    it.each([
      ["nonce", /nonce/],
      ["code_challenge", /invalid_grant/],
      ["state", /not started in this browser/],
    ])("an answer to a request with another %s is refused", async (name, message) => {
      const { open, toCallback, session } = visitor();
      const change = (url) => url.replace(new RegExp(`(?<=&${name}=)[^&]+`), "A".repeat(43));
      const reply = await open(await toCallback("inToken", { change }));
      expect([await reply.text(), await status(session())]).toEqual([expect.stringMatching(message), 401]);
    });

    it("an ID token that the provider did not sign is refused", async () => {
      provider.changeIdToken = (token) => token.replace(/[^.]+$/, Buffer.alloc(256, 1).toString("base64url"));
      onTestFinished(() => {
        provider.changeIdToken = undefined;
      });
      const { open, toCallback, session } = visitor();
      const reply = await open(await toCallback("inToken"));
      expect([await reply.text(), await status(session())]).toEqual([expect.stringContaining("signature"), 401]);
    });

    it("an answer works once, and only in the browser that asked", async () => {
      const { open, toCallback } = visitor();
      const callback = await toCallback("inToken");
      const statuses = [];
      for (const each of [visitor().open, open, open]) statuses.push(await status(each(callback)));
      expect(statuses).toEqual([400, 303, 400]);
    });

    it("several tabs can sign in at once, and abandoned attempts do not pile up", async () => {
      const { jar, open, toCallback } = visitor();
      for (let i = 0; i < 6; i++) await open(`${URL_OF_CONSOLE}sign-in`);
      const callback = await toCallback("inToken");
      await open(`${URL_OF_CONSOLE}sign-in`);
      expect([...jar.keys()].filter((name) => name.includes("runlight"))).toHaveLength(4);
      expect(await status(open(callback))).toBe(303);
    });
  });

  it("lets each role do what it may, lets none send spans, and records the person's name", async () => {
    const silence = {
      match: { agent: "a" },
      comment: "known",
      ends_at: new Date(Date.now() + 3_600_000).toISOString(),
    };
    const requests = Object.entries({
      "/api/v1/silences": silence,
      "/api/v1/delete": { user: "a", dry_run: true },
      "/v1/traces": {},
    });
    const statuses = async (headers) =>
      Promise.all(requests.map((request) => status(collector.post(...request, headers))));
    expect(await statuses(await as("staff"))).toEqual([403, 403, 403]);
    expect(await statuses(await as("ops"))).toEqual([200, 403, 403]);
    expect(await statuses(await as("owners"))).toEqual([200, 200, 403]);
    const headers = await as("staff");
    expect(await (await collector.post("/api/v1/silences", silence, headers)).text()).toContain("the responder role");
    const { silences } = await (await collector.request("/api/v1/silences", { headers })).json();
    expect(silences[0].created_by).toBe("person@example.com");
  });

  it("refuses an expired session without making the browser ask for a key", async () => {
    const headers = await as("staff", { startedAt: Date.now() - 13 * 3_600_000 });
    const reply = await collector.request("/api/v1/runs", { headers });
    expect([reply.status, reply.headers.get("www-authenticate")]).toEqual([401, 'Bearer realm="Runlight"']);
  });

  it("lets another site link to the console, but neither use a session nor end it", async () => {
    const headers = { ...(await as("ops")), "sec-fetch-site": "same-site" };
    const replies = [
      collector.request("/", { headers }),
      collector.request("/api/v1/runs", { headers }),
      collector.post("/api/v1/sql", { sql: "SELECT 1" }, headers),
      collector.post("/sign-out", {}, headers),
    ];
    expect(await Promise.all(replies.map(status))).toEqual([200, 403, 403, 403]);
  });

  it("signs a person out of every browser, and stores only hashes, where no SQL of a project reaches", async () => {
    const browser = () => as("staff", { name: "leaver@example.com", startedAt: Date.now() - 1000 });
    const [here, there] = [await browser(), await browser()];
    expect(await (await collector.post("/sign-out?everywhere=true", {}, here)).json()).toEqual({ is_stored: true });
    for (const headers of [here, there])
      expect(await status(collector.request("/api/v1/health", { headers }))).toBe(401);

    const sql = `SELECT hash FROM ${collector.address.database}__sign_in.sign_outs`;
    const database = new Database(collector.address);
    onTestFinished(() => database.close());
    expect(await database.rows(sql)).toEqual(Array(2).fill({ hash: expect.stringMatching(/^[0-9a-f]{64}$/) }));
    expect(await (await collector.post("/api/v1/sql", { sql }, await as("owners"))).text()).toContain(
      "is not Runlight's",
    );
  });
});

describe("the config file", () => {
  const load = (config, notifies = true) => loadConfig(configFile(config), { notifies });

  it("may not give a role in a project that does not exist, or leave the section empty", async () => {
    const roles = [{ group: "a", project: "paymnets", role: "viewer" }];
    await expect(load({ projects: { payments: {} }, sign_in: signInSection({ roles }) })).rejects.toThrow(
      "sign_in.roles[0].project: there is no project named paymnets",
    );
    await expect(load({ sign_in: null })).rejects.toThrow("sign_in");
  });

  it("gives notifications the console's address", async () => {
    const { alerting, projects } = await load({ projects: { payments: {} }, sign_in: signInSection() });
    expect([alerting.external_url, projects.payments.alerting.external_url]).toEqual([URL_OF_CONSOLE, URL_OF_CONSOLE]);
  });

  it("needs the variables of sign-in only for serve", async () => {
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the config file's own syntax
    const config = { sign_in: signInSection({ session_secret: "${UNSET_SESSION_SECRET}" }) };
    await expect(load(config)).rejects.toThrow("UNSET_SESSION_SECRET");
    expect((await load(config, false)).sign_in).toBeUndefined();
  });
});
