import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Client, credentials, Metadata, status } from "@grpc/grpc-js";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { readerCondition } from "../../../collector/health/reader-check.ts";
import { ApiError } from "../../../collector/http/api-error.ts";
import { encodeJson } from "../../../src/otlp/encode-json.ts";
import { Database } from "../../../src/store/database.ts";
import { loadPasswords } from "../../../src/store/embedded/config-files.ts";
import { newDatabase, scratch, startCollector } from "../../support/collector.ts";
import { faultyLink } from "../../support/faulty-link.ts";
import { clientOf, inProject } from "../../support/projects.ts";
import { toProtobuf } from "../../support/protobuf.ts";
import { startReceiver } from "../../support/receiver.ts";
import { runSpans } from "../../support/records.ts";

const agentsIn = async (client) => (await client.sql("SELECT agent FROM runs ORDER BY agent")).map((row) => row.agent);

async function rowsAs(address, query) {
  const database = new Database({ ...address, database: "system" });
  return database.rows(query).finally(() => database.close());
}

describe("projects on the embedded server", () => {
  let collector;
  let hook;
  let user;
  const as = (key, more) => clientOf(collector, { authorization: `Bearer ${key}`, ...more });

  beforeAll(async () => {
    hook = await startReceiver();
    const projects = {
      payments: { admin_keys: ["pay"], read_keys: ["pay-read"], prices: [{ model: "gpt-4o", input: 1e4, output: 0 }] },
      "web-search": { admin_keys: ["search"] },
      unused: { read_keys: ["unused"] },
    };
    const alerting = { external_url: "https://runlight.test", receivers: { hook: { type: "webhook", url: hook.url } } };
    const env = { RUNLIGHT_ADMIN_KEYS: "root", RUNLIGHT_READ_KEYS: "read", RUNLIGHT_GRPC_PORT: "0" };
    collector = await startCollector({ config: { alerting, projects }, env, address: null });
    const traceId = "ab".repeat(16);
    for (const key of ["root", "pay", "search"]) await as(key).send(runSpans({ agent: key, traceId }));
    await Promise.all(["root", "pay", "search"].map((key) => as(key).flush()));
    const passwords = await loadPasswords(join(collector.data, "clickhouse"));
    const [{ port }] = await as("root").sql("SELECT getServerPort('http_port') AS port");
    user = (username) => ({ url: `http://127.0.0.1:${port}`, username, password: passwords[username] });
  });
  afterAll(() => collector?.stop("SIGKILL"));

  it("analyses one trace id in three projects apart, each with its own prices", async () => {
    const runsOf = (key) => as(key).sql("SELECT agent, model_calls, cost_usd > 1 AS expensive FROM runs");
    expect(await Promise.all(["read", "pay-read", "search"].map(runsOf))).toEqual([
      [{ agent: "root", model_calls: 2, expensive: 0 }],
      [{ agent: "pay", model_calls: 2, expensive: 1 }],
      [{ agent: "search", model_calls: 2, expensive: 0 }],
    ]);
  });

  it("grants each project's readers its own database alone, and makes none for an unused project", async () => {
    const visible = async (name) =>
      (await rowsAs(user(name), "SHOW DATABASES")).flatMap(({ name }) => (name.startsWith("runlight") ? name : []));
    expect(await Promise.all(["writer", "reader", "reader_payments", "reader_web_search"].map(visible))).toEqual([
      ["runlight", "runlight_payments", "runlight_web_search"],
      ["runlight"],
      ["runlight_payments"],
      ["runlight_web_search"],
    ]);
    await expect(rowsAs(user("reader_payments"), "SELECT * FROM runlight.runs")).rejects.toThrow("Not enough priv");
    expect(await as("pay-read").sql("SELECT currentUser() AS name")).toEqual([{ name: "reader_payments" }]);
  });

  it("can tell a reader that is kept to its project from one that sees too much or too little", async () => {
    const check = (reader) =>
      readerCondition(
        { reader: { ...reader, database: "runlight_payments" }, otherDatabases: ["runlight_web_search"] },
        60_000,
      );
    const readers = [
      user("reader_payments"),
      user("grafana_payments"),
      user("writer"),
      user("reader"),
      { ...user("reader"), password: "wrong" },
    ];
    expect(await Promise.all(readers.map(check))).toMatchObject([
      undefined,
      undefined,
      { cause: "projects_not_separated", message: expect.not.stringContaining("search") },
      { cause: "reader_denied", message: expect.stringContaining("no grant on the database `runlight_payments`") },
      { cause: "reader_denied", message: expect.stringContaining("wrong name or password") },
    ]);
  });

  it("lets only the installation's admin choose a project, and tells no other key which exist", async () => {
    const reply = (key, project) => as(key, { "runlight-project": project }).request("/api/v1/runs");
    expect(await agentsIn(as("root", { "runlight-project": "payments" }))).toEqual(["pay"]);
    expect((await reply("root", "nowhere")).status).toBe(404);
    const [real, unknown] = await Promise.all([reply("pay", "web-search"), reply("pay", "nowhere")]);
    expect([real.status, unknown.status, await real.text()]).toEqual([403, 403, await unknown.text()]);
  });

  it("stores a gRPC export in the project of its key, or in the one that the admin chooses", async () => {
    const client = new Client(/or (\S+) \(OTLP\/gRPC\)/.exec(collector.output())[1], credentials.createInsecure());
    onTestFinished(() => client.close());
    const send = (key, project) => {
      const metadata = Metadata.fromHttp2Headers({ authorization: `Bearer ${key}`, "runlight-project": project });
      const body = Buffer.from(toProtobuf(JSON.parse(encodeJson("span", runSpans({ agent: `grpc ${key}` })))));
      const path = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
      return new Promise((done) =>
        client.makeUnaryRequest(path, Buffer.from, Buffer.from, body, metadata, (error) => done(error?.code)),
      );
    };
    const codes = [send("search", "payments"), send("root", "web-search"), send("root", "x"), send("pay-read", "")];
    expect(await Promise.all(codes)).toEqual([undefined, undefined, status.NOT_FOUND, status.PERMISSION_DENIED]);
    await as("search").flush();
    expect(await agentsIn(as("search"))).toEqual(["grpc root", "grpc search", "search"]);
  });

  it("numbers the trials of a release in each project apart", async () => {
    const reserve = async (key) => (await as(key).api("/api/v1/trials/numbers", { release: "1.0", count: 5 })).first;
    expect([await reserve("pay"), await reserve("search"), await reserve("pay")]).toEqual([0, 0, 5]);
  });

  it("gives a key the metrics of its project, and the installation's admin those of all", async () => {
    const projectsIn = (text) => [...new Set(text.match(/(?<=project=")[^"]+/g))];
    const [own, main, all] = await Promise.all(["pay-read", "read", "root"].map((key) => as(key).text("/metrics")));
    expect([own, main, all].map(projectsIn)).toEqual([["payments"], [], ["payments", "web-search", "unused"]]);
    expect(own).not.toContain("process_cpu");
    for (const line of ['{signal="span"} 3', '{signal="span",project="payments"} 3'])
      expect(all).toContain(`runlight_accepted_records_total${line}\n`);
    expect(all.match(/^# TYPE runlight_spool_bytes /gm)).toHaveLength(1);
    expect(all.match(/^# TYPE .*/gm)).toEqual(expect.arrayContaining(main.match(/^# TYPE .*/gm)));
    expect(all).toMatch(/^process_resident_memory_bytes \d+$/m);
  });

  it("names the project in a notification to a shared receiver, and links to it", async () => {
    for (const key of ["pay", "root"]) await as(key).api("/api/v1/receivers/hook/test", {});
    // The built-in rules notify the same receiver.
    const firing = hook.requests
      .map(({ body }) => body)
      .filter(({ status, alerts }) => status === "firing" && alerts[0].labels.alertname === "runlight-test");
    expect(firing.map(({ externalURL }) => externalURL)).toEqual(Array(2).fill("https://runlight.test"));
    const [own, main] = firing.map(({ alerts }) => alerts[0]);
    expect(own).toMatchObject({
      labels: { project: "payments" },
      annotations: { summary: expect.stringMatching(/^\[payments\] /) },
      generatorURL: expect.stringMatching(/^https:\/\/runlight.test\/\?project=payments#\//),
    });
    expect([main.labels.project, main.generatorURL]).toEqual([undefined, expect.stringContaining("?project=default#")]);
    expect(own.fingerprint).not.toBe(main.fingerprint);
  });
});

it("suggests no other project's database in the error of the collector's own statement", async () => {
  const address = newDatabase();
  const server = new Database({ ...address, database: "system" });
  onTestFinished(() => server.close());
  await server.command(`CREATE DATABASE ${address.database}_team_a`);
  const error = await server.rows(`SELECT * FROM ${address.database}_team_b.runs`).catch((error) => error);
  expect(error.message).toContain("team_a");
  expect(ApiError.of(error).message).not.toContain("team_a");
});

it("keeps the data and the spool of a project that leaves the file, and has both when it comes back", async () => {
  const link = await faultyLink(newDatabase());
  const options = { address: link.address, data: scratch() };
  const config = { projects: { payments: {} } };
  const first = await startCollector({ ...options, config });
  await inProject(first, "payments").send(runSpans({ agent: "stored" }));
  await inProject(first, "payments").flush();
  // This is an external server, and the project has no reader of its own.
  const causes = async () =>
    (await inProject(first, "payments").get("/api/v1/health")).conditions.map(({ cause }) => cause);
  await expect.poll(causes).toContain("projects_not_separated");
  expect((await inProject(first, "payments").request("/api/v1/views")).headers.get("runlight-warning")).toBeNull();
  link.set("down");
  await inProject(first, "payments").send(runSpans({ agent: "spooled" }));
  await first.stop("SIGKILL");
  link.set("up");

  const without = await startCollector(options);
  await without.flush();
  expect([await agentsIn(without), (await inProject(without, "payments").request("/api/v1/runs")).status]).toEqual([
    [],
    404,
  ]);
  await without.stop();
  expect(readdirSync(join(options.data, "projects", "payments", "spool"))).not.toEqual([]);

  const again = await startCollector({ ...options, config });
  onTestFinished(() => again.stop("SIGKILL"));
  await expect.poll(() => agentsIn(inProject(again, "payments"))).toEqual(["spooled", "stored"]);
});
