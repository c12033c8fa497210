import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { checkOwnPage } from "../../../collector/auth/browser-guard.ts";
import { identityOf } from "../../../collector/auth/sign-in/claims.ts";
import { membershipsOf } from "../../../collector/auth/sign-in/roles.ts";
import { Sessions, SIGN_OUT_DELAY_MS } from "../../../collector/auth/sign-in/sessions.ts";
import { signInSchema } from "../../../collector/auth/sign-in/settings.ts";
import { SignedCookie } from "../../../collector/auth/sign-in/signed-cookie.ts";
import { validationMessage } from "../../../src/input/validation.ts";
import { placeOf, placeSuffix } from "../../../src/output/place.ts";
import { runUrl } from "../../../src/reports/document/document.ts";
import { signInSection } from "../../support/sessions.ts";

const settingsOf = (given) => signInSchema.parse(signInSection(given));
const HOUR = 3_600_000;

describe("the section sign_in", () => {
  it.each([
    [{ url: "http://runlight.example" }, "url: expected an https URL: http is allowed only on loopback"],
    [{ url: "runlight.example" }, "url: expected an https URL"],
    [{ issuer: "http://127.0.0.1.example" }, "issuer: expected an https URL: http is allowed only on loopback"],
    [{ url: "https://runlight.example/#/" }, "url: expected a URL without a user, a query or a fragment"],
    [{ session_secret: "short" }, "session_secret: expected at least 32 characters"],
    [{ session_lifetime: "31d" }, "session_lifetime: expected at most 30d"],
    [{ roles: [] }, "roles: expected at least one group with a role"],
    [{ roles: [{ group: 7, role: "viewer" }] }, "roles[0].group: expected a group's name or id"],
  ])("refuses %j", (given, message) => {
    expect(validationMessage(signInSchema.safeParse(signInSection(given)).error)).toContain(message);
  });
});

describe("groups", () => {
  it.each([
    ["a list", ["groups"], { groups: ["a", "b", "a", 7] }, ["a", "b"]],
    ["one text, which is not split", ["groups"], { groups: "on call, EU" }, ["on call, EU"]],
    ["a nested claim", ["realm_access.roles"], { realm_access: { roles: ["a"] } }, ["a"]],
    ["a claim whose name is a URL", ["https://example.com/roles"], { "https://example.com/roles": ["a"] }, ["a"]],
    [
      "a domain and a verified address",
      ["hd", "email"],
      { hd: "x.test", email: "a@x.test", email_verified: true },
      ["x.test", "a@x.test"],
    ],
    ["no address that is not verified", ["email"], { email: "a@x.test" }, []],
    ["nothing that every object has", ["constructor.name"], {}, []],
  ])("come from %s", (_, names, claims, groups) => {
    expect(identityOf({ sub: "1", ...claims }, names).groups).toEqual(groups);
  });

  it("are told apart from groups that the provider left out", () => {
    const missing = (claims) => identityOf({ sub: "1", ...claims }, ["groups"]).missingGroups;
    expect([{ groups: [] }, {}, { _claim_names: { groups: "src1" } }].map(missing)).toEqual([
      undefined,
      "no_claim",
      "too_many",
    ]);
  });

  it("give the highest role in each project, and content if any of them there does", () => {
    const { roles } = settingsOf({
      roles: [
        { group: "all", project: "*", role: "viewer", content: false },
        { group: "ops", project: "pay", role: "admin", content: false },
        { group: "devs", project: "pay", role: "viewer" },
        { group: "others", project: "search", role: "admin" },
      ],
    });
    expect(membershipsOf(["all", "ops", "devs", "Others"], roles, ["pay", "search"])).toEqual([
      { project: "pay", role: "admin", seesContent: true },
      { project: "search", role: "viewer", seesContent: false },
    ]);
  });
});

it("names a person by their address unless it is unverified, then by their user name, then by their id", () => {
  const claims = [
    { email: "a@x.test", preferred_username: "a" },
    { email: "a@x.test", email_verified: false, preferred_username: "a" },
    { name: "admin key 3fa2c1" },
  ];
  expect(claims.map((each) => identityOf({ sub: "1", ...each }, []).name)).toEqual(["a@x.test", "a", "1"]);
});

describe("a session", () => {
  /** Collectors that share a store and a clock. */
  function installation() {
    const world = { now: 1e12, stored: [], isDown: false, reads: 0 };
    const unlessDown = async (task) => (world.isDown ? Promise.reject(new Error("down")) : task());
    const store = {
      add: (signOuts) => unlessDown(() => void world.stored.push(...signOuts)),
      since: (time) => unlessDown(() => ++world.reads && world.stored.filter(({ at }) => at >= time)),
    };
    return Object.assign(world, { collector: (given) => new Sessions(settingsOf(given), store, () => world.now) });
  }
  const start = async (sessions, subject = "1") =>
    (await sessions.start({ subject, name: "a", groups: ["staff", "choir"] })).split(";")[0];
  const isLive = async (sessions, cookie, isForStatus = false) => Boolean(await sessions.find(cookie, isForStatus));

  it("is in a cookie that no script, subdomain or plain connection gets, with only the groups that have a role", async () => {
    const sessions = installation().collector();
    const header = await sessions.start({ subject: "1", name: "a", groups: ["staff", "choir"] });
    expect(header).toMatch(/^__Host-runlight_\w+=[^;]+; Max-Age=43200; Path=\/; HttpOnly; Secure; SameSite=Lax$/);
    expect((await sessions.find(header.split(";")[0], false)).groups).toEqual(["staff"]);
  });

  it("ends with its lifetime, or with a shorter one that is set later", async () => {
    const world = installation();
    const cookie = await start(world.collector());
    const live = () =>
      Promise.all(["1h", "12h", "7d"].map((session_lifetime) => isLive(world.collector({ session_lifetime }), cookie)));
    world.now += 12 * HOUR - 1;
    expect(await live()).toEqual([false, true, true]);
    world.now += 1;
    expect(await live()).toEqual([false, false, false]);
  });

  it("is refused if it was changed, or made with another secret, provider or purpose", async () => {
    const world = installation();
    const sessions = world.collector();
    const cookie = await start(sessions);
    const [name] = cookie.split("=");
    const attempt = await new SignedCookie("attempt_", settingsOf()).write(await sessions.find(cookie, false), HOUR);
    const others = [
      cookie.replace("=e", "=f"),
      await start(world.collector({ session_secret: "x".repeat(32) })),
      await start(world.collector({ issuer: "https://other.example" })),
      attempt.replace(/^[^=]+/, name).split(";")[0],
      `${name}=%`,
    ];
    for (const other of others) expect(await isLive(sessions, other)).toBe(false);
  });

  it("ends at once where it is signed out, and soon at the other collectors, which store no secret", async () => {
    const world = installation();
    const [here, there] = [world.collector(), world.collector()];
    const [cookie, second] = [await start(here), await start(here)];
    const session = await there.find(cookie, false);
    expect(await here.end(session, false)).toBe(true);
    expect(await isLive(here, cookie)).toBe(false);
    world.now += SIGN_OUT_DELAY_MS;
    expect([await isLive(there, cookie), await isLive(there, second)]).toEqual([false, true]);
    expect(world.stored).toEqual([{ hash: expect.stringMatching(/^[0-9a-f]{64}$/), at: 1e12 }]);
  });

  it("ends with all of its person's, but not with another person's or a later one", async () => {
    const world = installation();
    const sessions = world.collector();
    const cookies = [await start(sessions), await start(sessions), await start(sessions, "2")];
    await sessions.end(await sessions.find(cookies[0], false), true);
    world.now += 1;
    cookies.push(await start(sessions));
    const other = world.collector();
    expect(await Promise.all(cookies.map((cookie) => isLive(other, cookie)))).toEqual([false, false, true, true]);
    expect(world.reads).toBe(2);
  });

  it("opens only the status while sign-outs cannot be read, and its sign-out is stored afterwards", async () => {
    const world = Object.assign(installation(), { isDown: true });
    const sessions = world.collector();
    const cookie = await start(sessions);
    await expect(sessions.find(cookie, false)).rejects.toThrow("down");
    expect(await sessions.end(await sessions.find(cookie, true), false)).toBe(false);
    expect(await isLive(sessions, cookie, true)).toBe(false);
    world.isDown = false;
    await sessions.saveSignOuts();
    await sessions.saveSignOuts();
    expect([world.stored.length, await isLive(world.collector(), cookie)]).toEqual([1, false]);
  });

  it("opens the status while ClickHouse hangs", async () => {
    const sessions = new Sessions(settingsOf(), { since: () => new Promise(() => {}) });
    expect(await isLive(sessions, await start(sessions), true)).toBe(true);
  });

  it("is refused with the reason if a browser would drop its cookie", async () => {
    const groups = Array.from({ length: 100 }, (_, i) => String(i).padStart(36, "0"));
    const sessions = installation().collector({ roles: groups.map((group) => ({ group, role: "viewer" })) });
    await expect(sessions.start({ subject: "1", name: "a", groups })).rejects.toThrow("100 of your groups have a role");
  });
});

it.each([
  ["POST", { "sec-fetch-site": "same-origin" }, true],
  ["POST", { origin: "https://runlight.example" }, true],
  ["GET", { "sec-fetch-site": "none" }, true],
  ["GET", {}, true],
  ["POST", {}, false],
  ["DELETE", { origin: "http://runlight.example" }, false],
  ["PATCH", { origin: "null" }, false],
  ["POST", { "sec-fetch-site": "same-site" }, false],
  ["GET", { "sec-fetch-site": "cross-site" }, false],
])("a session's %s with the headers %j is allowed: %s", (method, headers, isAllowed) => {
  const check = () => checkOwnPage({ method, headers }, "https://runlight.example/tools/");
  if (isAllowed) expect(check).not.toThrow();
  else expect(check).toThrow("only in the console's own pages");
});

it("returns to the console, whatever the return address holds", () => {
  const unit = fc.constantFrom(
    "#/",
    "//",
    "\\",
    "..",
    "@",
    "?",
    "\r\n",
    "https:",
    "other.example",
    "%2f",
    "é",
    "\ud800",
  );
  const text = fc.string({ unit, maxLength: 6 });
  const home = "https://runlight.example/tools/";
  fc.assert(
    fc.property(text, text, (project, page) => {
      const address = home + placeSuffix(placeOf({ project, page }));
      const { origin, pathname } = new URL(address);
      expect([origin + pathname, /^[!-~]+$/.test(address)]).toEqual([home, true]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it("keeps the project in a report's links to runs", () => {
  expect(
    ["https://x.test/p", "https://x.test/p/?project=pay", "https://x.test?project=pay"].map((url) => runUrl(url, "a")),
  ).toEqual([
    "https://x.test/p/#/runs/a",
    "https://x.test/p/?project=pay#/runs/a",
    "https://x.test/?project=pay#/runs/a",
  ]);
});
