import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, parseAllDocuments } from "yaml";
import manifest from "../../package.json" with { type: "json" };
import { BIN, run, scratch } from "./processes.mjs";
import { check } from "./report.mjs";
import { expectKnownVariables } from "./traffic.mjs";

const CHART = "deploy/helm/runlight";
const LEAST = { image: { repository: "example.com/runlight" }, keys: { ingest: ["key-1", "key-2"] } };
const EXTERNAL = { ...LEAST, replicas: 2, clickhouse: { url: "http://writer:hidden@clickhouse:8123" } };
const variable = (name) => `\${${name}}`;
const TEAMS = {
  projects: { payments: { read_keys: [variable("PAYMENTS_READ_KEY")], limits: { spool_share: 0.25 } } },
  sign_in: { client_secret: variable("CLIENT_SECRET"), session_secret: variable("SESSION_SECRET") },
};
const EVERYTHING = {
  ...EXTERNAL,
  keys: { existingSecret: "keys" },
  clickhouse: { existingSecret: "clickhouse", cluster: "main" },
  tls: { existingSecret: "tls" },
  configSecrets: { existingSecrets: ["payments", "sign-in"] },
  config: { retention: { spans_days: 7 }, ...TEAMS },
  env: [{ name: "RUNLIGHT_QUIET_PERIOD", value: "10m" }],
  podLabels: { team: "sre" },
  podAnnotations: { note: "kept" },
  nodeSelector: { disk: "ssd" },
  tolerations: [{ operator: "Exists" }],
  drain: [2, 3],
};

const REFUSED = [
  ["several replicas without an external ClickHouse", { ...LEAST, replicas: 2 }, /need an external ClickHouse/],
  ["no keys", { ...LEAST, keys: {} }, /set keys.existingSecret/],
  ["keys in two places", { ...LEAST, keys: { existingSecret: "keys", read: ["key"] } }, /not both/],
  [
    "a project without keys as the only protection",
    { ...LEAST, keys: {}, config: { projects: { a: {} } } },
    /set keys/,
  ],
  [
    "a project's key in the ConfigMap",
    { ...LEAST, config: { projects: { a: { read_keys: ["key"] } } } },
    /a.read_keys/,
  ],
  ["a secret of sign-in in the ConfigMap", { ...LEAST, config: { sign_in: { client_secret: "x" } } }, /client_secret/],
  ["no image", { ...LEAST, image: {} }, /set image.repository/],
  ["a misspelt value", { ...LEAST, replicaCount: 2 }, /replicaCount/],
  ["a drain of a running pod", { ...EXTERNAL, drain: [1] }, /pod 1 is still among the replicas/],
  ["a drain without an external ClickHouse", { ...LEAST, drain: [1] }, /need an external ClickHouse/],
  ["a restore beside a running collector", { ...LEAST, restore: ["monday"] }, /set replicas to 0/],
];

function helm(args, values) {
  const file = join(scratch(), "values.json");
  writeFileSync(file, JSON.stringify(values));
  return run("helm", [...args, CHART, "--values", file]);
}

/** The release's objects by kind. */
async function render(values) {
  const objects = {};
  for (const document of parseAllDocuments(await helm(["template", "runlight"], values))) {
    assert.deepEqual(document.errors, []);
    const object = document.toJS();
    objects[object.kind] = [...(objects[object.kind] ?? []), object];
  }
  return objects;
}

const podOf = (workload) => workload.spec.template.spec;
const containerOf = (workload) => podOf(workload).containers[0];
const selects = (selector, workload) =>
  Object.entries(selector).every(([name, value]) => workload.spec.template.metadata.labels[name] === value);

await check("helm lint --strict passes with the fewest values and with most", async () => {
  for (const values of [LEAST, EVERYTHING]) await helm(["lint", "--strict"], values);
});

for (const [what, values, message] of REFUSED) {
  await check(`it refuses ${what}`, () => assert.rejects(render(values), message));
}

const [least, external, everything] = await Promise.all([LEAST, EXTERNAL, EVERYTHING].map(render));
const [single] = least.StatefulSet;
const [several] = everything.StatefulSet;

await check("the image's tag is the package's version", () =>
  assert.equal(containerOf(single).image, `example.com/runlight:${manifest.version}`),
);

await check("each pod has a volume that outlives a scale-down and an uninstall", () => {
  assert.deepEqual(single.spec.persistentVolumeClaimRetentionPolicy, { whenScaled: "Retain", whenDeleted: "Retain" });
  const mount = containerOf(single).volumeMounts.find(({ mountPath }) => mountPath === "/var/lib/runlight");
  assert.equal(mount.name, single.spec.volumeClaimTemplates[0].metadata.name);
});

await check("probes ask the health routes, over TLS when there is a certificate", () => {
  const probes = (workload) =>
    ["startup", "liveness", "readiness"]
      .map((name) => containerOf(workload)[`${name}Probe`].httpGet)
      .map(({ scheme, path }) => `${scheme} ${path}`);
  assert.deepEqual(probes(single), ["HTTP /healthz", "HTTP /healthz", "HTTP /readyz"]);
  assert.deepEqual(probes(several), ["HTTPS /healthz", "HTTPS /healthz", "HTTPS /readyz"]);
});

await check("the pod is not root, gets no RUNLIGHT_PORT from its Service, and has time to drain", () => {
  assert.equal(podOf(single).securityContext.runAsNonRoot, true);
  assert.equal(podOf(single).enableServiceLinks, false);
  assert.ok(podOf(single).terminationGracePeriodSeconds > 30);
});

await check("keys and passwords are in a Secret and nowhere else", () => {
  const { Secret, ...others } = external;
  const entries = Object.entries(Secret[0].data).map(([name, value]) => [name, atob(value)]);
  assert.deepEqual(Object.fromEntries(entries), { ingest: "key-1,key-2", url: EXTERNAL.clickhouse.url });
  assert.doesNotMatch(JSON.stringify(others), /key-1|hidden/);
  assert.equal(everything.Secret, undefined);
});

await check("write keys and the config's secrets reach the pod from Secrets, and a change replaces it", async () => {
  const withHook = (SLACK_WEBHOOK) =>
    render({ ...LEAST, keys: { write: ["key-3"] }, configSecrets: { values: { SLACK_WEBHOOK } } });
  const [{ Secret, ...others }, changed] = await Promise.all(["hook-1", "hook-2"].map(withHook));
  const { env, envFrom } = containerOf(others.StatefulSet[0]);
  const dataOf = ({ name }) => Secret.find(({ metadata }) => metadata.name === name).data;
  const { secretKeyRef } = env.find(({ name }) => name === "RUNLIGHT_WRITE_KEYS").valueFrom;
  assert.equal(atob(dataOf(secretKeyRef)[secretKeyRef.key]), "key-3");
  assert.deepEqual(dataOf(envFrom[0].secretRef), { SLACK_WEBHOOK: btoa("hook-1") });
  assert.doesNotMatch(JSON.stringify(others), /key-3|hook-1/);
  assert.notDeepEqual(changed.StatefulSet[0].spec.template.metadata, others.StatefulSet[0].spec.template.metadata);
  assert.deepEqual(
    [containerOf(several).envFrom, containerOf(single).envFrom],
    [[{ secretRef: { name: "payments" } }, { secretRef: { name: "sign-in" } }], undefined],
  );
});

await check("the keys of a project, or sign-in, are enough without those of default", async () => {
  for (const [section, value] of Object.entries(TEAMS))
    assert.equal((await render({ ...LEAST, keys: {}, config: { [section]: value } })).StatefulSet.length, 1);
});

await check("a missing ClickHouse URL stops the pod instead of starting an embedded server", () => {
  const { valueFrom } = containerOf(several).env.find(({ name }) => name === "RUNLIGHT_CLICKHOUSE");
  assert.deepEqual(valueFrom.secretKeyRef, { name: "clickhouse", key: "url" });
});

await check("the config reaches the pods, and a change replaces them", async () => {
  assert.deepEqual(parse(everything.ConfigMap[0].data["runlight.yaml"]), EVERYTHING.config);
  const [changed] = (await render({ ...LEAST, config: EVERYTHING.config })).StatefulSet;
  assert.notDeepEqual(changed.spec.template.metadata, single.spec.template.metadata);
});

await check("the collector knows every variable that it is given", () =>
  expectKnownVariables(containerOf(several).env.map(({ name }) => name)),
);

await check("only several replicas get a disruption budget", () => {
  assert.equal(least.PodDisruptionBudget, undefined);
  assert.ok(selects(everything.PodDisruptionBudget[0].spec.selector.matchLabels, several));
});

await check("a drain has the removed pod's volume and variables, and gets no traffic", () => {
  const claims = everything.Job.map((job) => podOf(job).volumes.at(-1).persistentVolumeClaim.claimName);
  assert.deepEqual(claims, ["data-runlight-2", "data-runlight-3"]);
  assert.deepEqual(containerOf(everything.Job[0]).env, containerOf(several).env);
  for (const { spec } of everything.Service) {
    assert.deepEqual([selects(spec.selector, several), selects(spec.selector, everything.Job[0])], [true, false]);
  }
});

await check("the drain's arguments are ones that the command takes", () => {
  const env = { RUNLIGHT_DATA: scratch(), RUNLIGHT_CLICKHOUSE: "http://127.0.0.1:1" };
  return assert.rejects(run("node", [BIN, ...containerOf(everything.Job[0]).args], { env }), /holds no spool/);
});

await check("a restore has the volume of the embedded ClickHouse, and needs none for an external one", async () => {
  const restore = { replicas: 0, restore: ["monday", "--replace"] };
  const [[embedded], [external]] = await Promise.all(
    [LEAST, EXTERNAL].map(async (values) => (await render({ ...values, ...restore })).Job),
  );
  assert.equal(podOf(embedded).volumes.at(-1).persistentVolumeClaim.claimName, "data-runlight-0");
  assert.deepEqual(podOf(external).volumes.at(-1), { name: "data", emptyDir: {} });
  const env = { RUNLIGHT_DATA: scratch() };
  await assert.rejects(run("node", [BIN, ...containerOf(embedded).args], { env }), /no backup at .*monday/);
});
