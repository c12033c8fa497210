/** A browser, a real OpenID provider, and two collectors that take turns behind a TLS proxy with a path prefix. */
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { hasChromium, soon, useBrowser } from "../support/browser.ts";
import { newDatabase, scratch, startCollector } from "../support/collector.ts";
import { faultyLink } from "../support/faulty-link.ts";
import { CLIENT, startIdentityProvider } from "../support/identity-provider.ts";
import { available } from "../support/programs.ts";
import { runSpans } from "../support/records.ts";
import { signInSection } from "../support/sessions.ts";

const ACCOUNTS = {
  oncall: { email: "oncall@example.com", groups: ["oncall"] },
  analyst: { email: "analyst@example.com", groups: ["analysts"] },
  outsider: { email: "outsider@example.com", groups: ["sales", "all-staff"] },
};
const ROLES = [
  { group: "oncall", project: "*", role: "responder" },
  { group: "analysts", project: "payments", role: "viewer", content: false },
];

async function startProxy() {
  const file = join(scratch(), "localhost.pem");
  const options = [
    "-x509",
    "-newkey",
    "rsa:2048",
    "-nodes",
    "-subj",
    "/CN=localhost",
    "-out",
    file,
    "-keyout",
    `${file}.key`,
  ];
  execFileSync("openssl", ["req", ...options], { stdio: "ignore" });
  const proxy = { targets: [], turns: 0 };
  const server = createServer({ cert: readFileSync(file), key: readFileSync(`${file}.key`) }, (incoming, outgoing) => {
    // As nginx does by default, it drops the Host header and says nothing of the scheme.
    const { host, ...headers } = incoming.headers;
    const { url } = proxy.targets[proxy.turns++ % proxy.targets.length];
    const upstream = request(
      url + incoming.url.replace("/runlight", ""),
      { method: incoming.method, headers },
      (reply) => reply.on("error", () => outgoing.destroy()).pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(upstream.on("error", () => outgoing.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `https://localhost:${server.address().port}/runlight/`;
  return Object.assign(proxy, { url, stop: () => server.close().closeAllConnections() });
}

describe.runIf(hasChromium() && available("openssl", ["version"]))("signing in", () => {
  const visit = useBrowser();
  let proxy;
  let provider;
  let config;
  let collectors = [];
  beforeAll(async () => {
    proxy = await startProxy();
    provider = await startIdentityProvider(`${proxy.url}sign-in/callback`, ACCOUNTS);
    config = {
      projects: { payments: { admin_keys: ["payments-key"] } },
      sign_in: signInSection({
        ...CLIENT,
        url: proxy.url,
        issuer: provider.issuer,
        scopes: ["email", "groups"],
        roles: ROLES,
      }),
    };
    const shared = { config, address: newDatabase(), env: { RUNLIGHT_ADMIN_KEYS: "admin-key" } };
    for (const [key, agent] of [
      ["admin-key", "helpdesk"],
      ["payments-key", "refunds"],
    ]) {
      const collector = await startCollector({ ...shared, key });
      collectors = proxy.targets = [...collectors, collector];
      await collector.send(runSpans({ agent, error: "the ledger is locked" }));
      await collector.flush();
    }
  });
  afterAll(() => Promise.all([proxy?.stop(), provider?.stop(), ...collectors.map((each) => each.stop("SIGKILL"))]));

  const open = (suffix, options) =>
    visit(proxy.url + suffix, {
      ignoreHTTPSErrors: true,
      tolerate: new RegExp(`status of (40[13]|503)|^${provider.issuer}/`),
      ...options,
    });
  const link = (page, name) => page.getByRole("link", { name, exact: true });
  const button = (page, name) => page.getByRole("button", { name, exact: true });
  const shows = (page, text) => page.getByRole("main").getByText(text).first().waitFor();
  const screenshot = (page, name) =>
    process.env.TEST_SCREENSHOTS && page.screenshot({ path: join(process.env.TEST_SCREENSHOTS, `${name}.png`) });

  async function signIn(page, account, start = "Sign in") {
    await link(page, start).click();
    await page.getByLabel("Account").fill(account);
    await button(page, "Continue").click();
  }

  it("opens a shared link in its project, keeps two tabs apart, and signs out at every collector", async () => {
    const shared = "?project=payments#/runs?from=6h";
    const page = await open(shared);
    await screenshot(page, "welcome");
    await signIn(page, "oncall");
    await shows(page, "refunds");
    expect(page.url()).toBe(proxy.url + shared);
    expect(await page.getByRole("region", { name: "Account" }).textContent()).toContain("oncall@example.comresponder");
    await screenshot(page, "responder");

    const [other] = await Promise.all([
      page.waitForEvent("popup"),
      page.evaluate(() => void window.open(location.href)),
    ]);
    await other.getByRole("combobox", { name: "Project" }).selectOption("default");
    await shows(other, "helpdesk");
    expect(other.url()).toBe(`${proxy.url}?project=default#/runs?from=6h`);

    await page.bringToFront();
    await link(page, "Problems").click();
    await page.locator("table.problems .summary a").first().click();
    await button(page, "Resolve").click();
    await shows(page, "by oncall@example.com");
    expect(await page.getByRole("main").textContent()).not.toContain("helpdesk");
    for (const [copy, path] of [
      ["Copy link", "problems"],
      ["Copy as Markdown", "runs"],
    ]) {
      await button(page, copy).click();
      await soon(() => page.evaluate(() => navigator.clipboard.readText())).toContain(
        `${proxy.url}?project=payments#/${path}/`,
      );
    }

    const { name, value } = (await page.context().cookies()).find((cookie) => cookie.name.endsWith("_session"));
    const statusAt = async (collector) =>
      (await fetch(`${collector.url}/api/v1/runs`, { headers: { cookie: `${name}=${value}` } })).status;
    expect(await Promise.all(collectors.map(statusAt))).toEqual([200, 200]);
    await button(page, "Sign out").click();
    await shows(page, "You have signed out");
    await screenshot(page, "signed-out");
    await soon(() => Promise.all(collectors.map(statusAt))).toEqual([401, 401]);
    await other.bringToFront();
    await link(other, "Problems").click();
    await other.getByRole("alert", { name: "Session ended" }).waitFor();
  });

  it("explains a missing role or project, offers a viewer no change, and returns after a session ends", async () => {
    const long = `?project=payments#/alerts?note=${"a".repeat(5000)}`;
    const page = await open(long, { viewport: { width: 390, height: 844 } });
    await signIn(page, "outsider");
    await shows(page, "The provider sent these groups: sales, all-staff.");
    await screenshot(page, "no-role");

    await signIn(page, "analyst", "Use another account");
    await shows(page, "To silence alerts, you need the responder role.");
    expect(page.url()).toBe(proxy.url + long);
    expect([
      await link(page, "New silence").count(),
      await page.getByRole("combobox", { name: "Project" }).count(),
    ]).toEqual([0, 0]);
    await screenshot(page, "viewer");

    // A browser drops the cookie when the session expires.
    await page.context().clearCookies({ name: /_session$/, domain: "localhost" });
    await button(page, "Refresh").click();
    await button(page, "Sign in again").waitFor();
    await screenshot(page, "ended");
    await Promise.all([page.waitForEvent("load"), button(page, "Sign in again").click()]);
    await shows(page, "No silence is active.");
    expect(page.url()).toBe(proxy.url + long);

    await link(page, "Runs").click();
    await page.getByRole("searchbox", { name: "Search runs" }).fill("refu");
    await page.keyboard.press("Enter");
    await shows(page, "Ids, names and findings");
    expect(await page.getByText("Messages and tool calls").count()).toBe(0);
    await link(page, "Labels").click();
    await shows(page, "To review findings, you need the responder role.");
    expect(await button(page, "Review findings").isDisabled()).toBe(true);
    await screenshot(page, "labels");

    await page.evaluate(() => location.assign("#/runs?project=default"));
    await shows(page, "You have no access to this project");
    await screenshot(page, "no-access");
    const asking = (project) =>
      page.evaluate(async (project) => {
        const reply = await fetch("api/v1/runs", { headers: { "runlight-project": project } });
        return [reply.status, await reply.text()];
      }, project);
    expect(await asking("default")).toEqual([403, (await asking("unknown"))[1]]);
    await page.goto(`${proxy.url}#/alerts`);
    await shows(page, "The link is for the project default.");
  });

  it("still takes a key as the password", async () => {
    const page = await open("?project=payments#/runs", { httpCredentials: { username: "any", password: "admin-key" } });
    await link(page, "Use a key").click();
    await shows(page, "refunds");
    expect(await page.getByRole("region", { name: "Account" }).textContent()).toContain("admin key");
  });

  it("works while ClickHouse is down, and shows the outage", async () => {
    const clickhouse = await faultyLink(newDatabase());
    clickhouse.set("closed");
    const collector = await startCollector({ config, address: clickhouse.address });
    proxy.targets = [collector];
    onTestFinished(() => {
      proxy.targets = collectors;
      return collector.stop("SIGKILL");
    });
    const page = await open("#/runs");
    await signIn(page, "oncall");
    await soon(() => page.getByRole("region", { name: "Collector health" }).textContent()).toContain(
      "refuses connections",
    );
    expect(page.url()).toBe(`${proxy.url}?project=default#/runs`);
    await screenshot(page, "outage");
    await button(page, "Sign out").click();
    await shows(page, "only this browser and this collector know it");
  });
});
