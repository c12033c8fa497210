// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the config file has its own variables
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { receiversOf } from "../../../collector/alerting/routing.ts";
import { Keys } from "../../../collector/auth/keys.ts";
import { isProtected, loadConfig, projectsIn } from "../../../collector/config.ts";
import { scratch } from "../../support/collector.ts";

const file = join(scratch(), "config.yaml");
function load(text, notifies = true) {
  writeFileSync(file, text);
  return loadConfig(file, { notifies });
}

describe("a project's sections", () => {
  it("come from the file unless the project has its own, which replaces the whole section", async () => {
    const config = await load(`
objectives: { success: 0.9, latency_seconds: 10, time_zone: Europe/Paris }
retention: { content_days: 7 }
projects:
  payments: { objectives: { success: "0.99", time_zone: Asia/Tokyo } }
  search:
  plain: { objectives: }`);
    const summary = ({ objectives, retention, alerting }) => [
      objectives.success,
      objectives.latency_seconds,
      retention.content_days,
      alerting.time_zone,
    ];
    expect([...projectsIn(config)].map(([name, own]) => [name, ...summary(own)])).toEqual([
      ["default", 0.9, 10, 7, "Europe/Paris"],
      ["payments", 0.99, 300, 7, "Asia/Tokyo"],
      ["search", 0.9, 10, 7, "Europe/Paris"],
      ["plain", 0.95, 300, 7, "UTC"],
    ]);
  });

  it("can be set for default alone", async () => {
    const config = await load("projects: { default: { retention: { runs_days: 5 } }, search: {} }");
    expect([...projectsIn(config).values()].map(({ retention }) => retention)).toEqual([{ runs_days: 5 }, {}]);
  });

  it("keep the console's address, and leave an inherited heartbeat to default", async () => {
    const config = await load(`
alerting:
  external_url: https://runlight.example.com
  receivers:
    switch: { type: webhook, url: "http://127.0.0.1:1/", heartbeat: true }
    ours: { type: webhook, url: "http://127.0.0.1:1/" }
    theirs: { type: webhook, url: "http://127.0.0.1:1/" }
  routes: [{ match: { project: default }, to: [ours] }, { to: [theirs] }]
projects:
  heir: {}
  own: { alerting: { interval: 5m } }`);
    const { heir, own } = config.projects;
    expect(Object.keys(config.alerting.receivers)).toEqual(["switch", "ours", "theirs"]);
    expect(Object.keys(heir.alerting.receivers)).toEqual(["ours", "theirs"]);
    expect(own.alerting).toMatchObject({ external_url: "https://runlight.example.com", receivers: {} });
    expect([receiversOf(config.alerting, {}), receiversOf(heir.alerting, { project: "heir" })]).toEqual([
      ["ours"],
      ["theirs"],
    ]);
  });

  it("need their secrets only in serve", async () => {
    const text = `
projects:
  payments:
    read_keys: ["\${TEST_UNSET_KEY}"]
    clickhouse_reader: "\${TEST_UNSET_READER}"
    alerting: { receivers: { chat: { type: slack, url: "\${TEST_UNSET_URL}" } } }
    objectives: { success: 0.99 }`;
    expect((await load(text, false)).projects.payments.objectives.success).toBe(0.99);
    await expect(load(text)).rejects.toThrow("projects.payments.read_keys[0]: the environment variable TEST_UNSET_KEY");
  });
});

it.each([
  ["projects: [payments]", "projects: must be an object"],
  ["projects: { payments: yes }", "projects.payments: must be an object"],
  ["projects: { Payments: {} }", "projects.Payments: a project's name starts with a lower-case letter"],
  ['projects: { "../up": {} }', "a project's name starts with"],
  [`projects: { ${"a".repeat(41)}: {} }`, "has at most 40"],
  ["projects: { a-b: {}, a_b: {} }", "projects.a_b: it would share a database with a-b"],
  ["projects: { restoring: {} }", "a restore uses the databases whose names end in _restoring"],
  ["projects: { a-replaced: {} }", "a restore uses the databases whose names end in _replaced"],
  ["projects: { a: { objectivs: {} } }", 'projects.a: no setting is named "objectivs"'],
  ["projects: { a: { projects: {} } }", 'projects.a: no setting is named "projects"'],
  ["read_keys: [abc]", 'no setting is named "read_keys"'],
  ["projects: { a: { objectives: { success: 2 } } }", "projects.a.objectives.success: expected a share below 1"],
  ["projects: { a: { alerting: { built_in: { nope: {} } } } }", "projects.a.alerting.built_in.nope: no built-in rule"],
  ["projects: { a: { read_keys: abc } }", "projects.a.read_keys: must be a list"],
  ['projects: { a: { read_keys: [" "] } }', "projects.a.read_keys[0]: a key must not be empty"],
  ["projects: { a: { clickhouse_reader: secret } }", /projects.a.clickhouse_reader: expected ClickHouse's(?!.*secret)/],
])("says what is wrong with %s", (text, message) => expect(load(text)).rejects.toThrow(message));

describe("a key", () => {
  const keysOf = async (text, variables) =>
    new Keys({ ingest: [], read: [], write: [], admin: [], ...variables }, projectsIn(await load(text)));

  it("cannot be in two projects, and the error does not quote it", async () => {
    await expect(keysOf("projects: { a: { read_keys: [s3cret] }, b: { ingest_keys: [s3cret] } }")).rejects.toThrow(
      /^projects.a.read_keys and projects.b.ingest_keys hold the same key(?!.*s3cret)/,
    );
    await expect(keysOf("projects: { a: { read_keys: [s3cret] } }", { admin: [{ key: "s3cret" }] })).rejects.toThrow(
      "RUNLIGHT_ADMIN_KEYS and projects.a.read_keys hold the same key",
    );
  });

  it("chooses a project only if it is in RUNLIGHT_ADMIN_KEYS", async () => {
    const keys = await keysOf('projects: { default: { admin_keys: [own] }, a: { admin_keys: ["old, new"] } }', {
      admin: [{ key: "root" }],
    });
    const projectOf = (key, chosen, permission = "read") => keys.identify(`Bearer ${key}`, chosen, permission).project;
    expect([projectOf("root"), projectOf("root", "a"), projectOf("new"), projectOf("old", "a")]).toEqual([
      "default",
      "a",
      "a",
      "a",
    ]);
    expect(() => projectOf("own", "a")).toThrow("this key belongs to the project default");
    expect(() => projectOf("new", "default")).toThrow("this key belongs to the project a");
    expect(projectOf("new", "default", "ingest")).toBe("a");
  });

  it("of any project closes the whole collector to callers without one", async () => {
    const text = "projects: { a: { ingest_keys: [abc] } }";
    const keys = await keysOf(text);
    expect(() => keys.identify(undefined)).toThrow("a key is needed");
    expect([isProtected(await load(text)), isProtected(await load("projects: { a: {} }"))]).toEqual([true, false]);
  });
});
