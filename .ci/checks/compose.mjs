import assert from "node:assert/strict";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { composeModel, modelWithProject, newSecrets } from "./compose-model.mjs";
import { run, scratch } from "./processes.mjs";
import { check } from "./report.mjs";
import { expectKnownVariables } from "./traffic.mjs";

const folder = scratch();
const secrets = await newSecrets(folder);
const { services } = await composeModel(secrets);

await check("write-env makes private, distinct secrets, and never replaces them", async () => {
  assert.equal(statSync(join(folder, ".env")).mode & 0o777, 0o600);
  for (const value of Object.values(secrets)) assert.match(value, /^[0-9a-f]{48}$/);
  assert.equal(new Set(Object.values(secrets)).size, Object.keys(secrets).length);
  assert.deepEqual(await newSecrets(folder), secrets);
  await run("git", ["check-ignore", "deploy/compose/.env"]);
});

await check("without secrets the file is refused, with what to do", () =>
  assert.rejects(composeModel({}), /write-env/),
);

await check("the collector gets the write key and the config's secrets, and starts without either", async () => {
  const { RUNLIGHT_WRITE_KEYS, ...older } = secrets;
  assert.equal(services.collector.environment.RUNLIGHT_WRITE_KEYS, RUNLIGHT_WRITE_KEYS);
  writeFileSync(join(folder, "secrets.env"), "SLACK_WEBHOOK=hook-1\n");
  const model = await composeModel(older, ["--project-directory", folder]);
  assert.equal(model.services.collector.environment.SLACK_WEBHOOK, "hook-1");
  assert.equal(JSON.stringify(model).match(/hook-1/g).length, 1);
  await run("git", ["check-ignore", "deploy/compose/secrets.env"]);
});

await check("add-project keeps each secret to one service, and refuses a name that is taken or invalid", async () => {
  const { folder, services } = await modelWithProject(secrets, "pay-outs");
  const holders = (value) => Object.keys(services).filter((name) => JSON.stringify(services[name]).includes(value));
  assert.deepEqual(holders(services.collector.environment.PAY_OUTS_ADMIN_KEY), ["collector"]);
  assert.deepEqual(holders(services.grafana.environment.RUNLIGHT_GRAFANA_PASSWORD_PAY_OUTS), ["grafana"]);
  for (const file of ["secrets.env", "grafana.env"]) assert.equal(statSync(join(folder, file)).mode & 0o777, 0o600);
  await run("git", ["check-ignore", "deploy/compose/grafana.env"]);
  for (const [name, message] of Object.entries({
    pay_outs: /already has/,
    default: /reserved/,
    runlight: /reserved/,
    "Pay outs": /Usage/,
  }))
    await assert.rejects(run(join(folder, "add-project"), [name]), message);
});

for (const name of Object.keys(secrets).filter((name) => name !== "RUNLIGHT_WRITE_KEYS")) {
  await check(`an empty ${name} is refused`, () =>
    assert.rejects(composeModel({ ...secrets, [name]: "" }), new RegExp(name)),
  );
}

await check("ports are published on loopback only, and ClickHouse has none", () => {
  const ports = Object.values(services).flatMap((service) => service.ports ?? []);
  assert.deepEqual([...new Set(ports.map((port) => port.host_ip))], ["127.0.0.1"]);
  assert.equal(services.clickhouse.ports, undefined);
});

await check("every mounted file exists", () => {
  const mounts = Object.values(services).flatMap((service) => service.volumes);
  for (const { source } of mounts.filter(({ type }) => type === "bind")) assert.ok(existsSync(source), source);
});

await check("the collector is built from a stage that exists, and has time to drain", () => {
  const { context, dockerfile, target } = services.collector.build;
  assert.match(readFileSync(join(context, dockerfile), "utf8"), new RegExp(`^FROM .* AS ${target}$`, "m"));
  assert.equal(services.collector.stop_grace_period, "45s");
});

await check("the collector knows every variable that it is given", () =>
  expectKnownVariables(Object.keys(services.collector.environment)),
);
