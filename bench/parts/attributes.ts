import { DAY_MS, prepareHistory } from "../input/history.ts";
import type { Random } from "../input/random.ts";
import type { SpanTemplate } from "../input/spans.ts";
import { type Figure, figure, under } from "../measure/figures.ts";
import { withInstance } from "../measure/measurement.ts";
import { type Cost, costOf } from "../measure/queries.ts";
import { send } from "../measure/sender.ts";
import type { Part } from "./part.ts";

const SAME_IN_EVERY_RUN = {
  "http.request.method": "POST",
  "http.route": "/api/v2/chat",
  "url.scheme": "https",
  "server.port": 443,
  "host.arch": "amd64",
  "os.type": "linux",
  "k8s.namespace.name": "agents",
  "k8s.deployment.name": "support-agent",
  "process.runtime.name": "nodejs",
  "process.runtime.version": "22.18.0",
  "telemetry.sdk.language": "nodejs",
  "telemetry.sdk.name": "opentelemetry",
  "telemetry.sdk.version": "2.1.0",
};

/** Gives a run the 20 attributes that a service on Kubernetes typically has. */
function withAttributes(templates: SpanTemplate[], random: Random): SpanTemplate[] {
  const root = templates.at(-1) as SpanTemplate;
  const attributes = {
    ...root.attributes,
    ...SAME_IN_EVERY_RUN,
    "tenant.id": `tenant-${random.chance(0.3) ? 0 : random.between(1, 500)}`,
    "tenant.plan": random.pickCommon(["free", "team", "enterprise"]),
    "cloud.region": random.pickCommon(["us-east-1", "eu-west-1", "ap-southeast-2"]),
    "k8s.pod.name": `support-agent-7d9f8b6c5d-${random.between(10_000, 10_040)}`,
    "client.address": `10.4.${random.between(0, 255)}.${random.between(0, 255)}`,
    "http.response.status_code": 200,
    "request.id": random.hex(16),
  };
  return [...templates.slice(0, -1), { ...root, attributes }];
}

export const attributes: Part = {
  name: "attributes",
  title: "Filters on run attributes over a day, through the API",
  measure: (bench) =>
    withInstance(bench.runlight, async (instance) => {
      const { rounds, spans, steps } = bench.flags;
      const originals = bench.load(Math.ceil(spans / 2), { transform: withAttributes, content: false });
      await instance.drain(await send(instance.url, originals.values()));
      const end = Date.now();
      await (await prepareHistory(instance.database, end))(0, 0, steps);
      bench.note(`${await instance.database.number("SELECT count() FROM runlight.runs")} runs with 20 attributes each`);

      const range = { from: end - DAY_MS, to: end };
      const inRange = `from=${range.from}&to=${range.to}`;
      const terms = ["tenant.id=tenant-0"];
      const filterable: Record<string, (where: string[]) => Promise<unknown>> = {
        "list of runs": (where) => instance.api(`runs?${inRange}${where.map((term) => `&where=${term}`).join("")}`),
        "panel on runs": (where) => instance.api("dashboards/overview/panels/runs", { ...range, filters: { where } }),
        "panel on steps": (where) => instance.api("dashboards/models/panels/usage", { ...range, filters: { where } }),
        "library query": (where) => instance.api("queries/first-causes", { params: { ...range, where } }),
      };
      const figures: Figure[] = [];
      const measure = async (name: string, task: () => Promise<unknown>): Promise<number> => {
        const costs: Cost[] = [];
        for (let round = 0; round < rounds; round++) costs.push(await costOf(instance, task));
        const samples = (key: keyof Cost) => costs.map((cost) => cost[key]);
        figures.push(figure(`${name}: time`, "ms", samples("ms"), under(1000)));
        figures.push(figure(`${name}: database's CPU`, "ms", samples("cpuMs")));
        return Math.min(...samples("bytes"));
      };

      const shares: number[] = [];
      for (const [name, ask] of Object.entries(filterable))
        shares.push((await measure(name, () => ask([]))) / (await measure(`${name} with where`, () => ask(terms))));
      await measure("suggested keys", () => instance.api(`attributes?${inRange}`));
      await measure("suggested values", () => instance.api(`attributes/values?key=tenant.id&${inRange}`));
      await measure("Grafana's options", () => instance.api("dashboards/overview/variables/where", range));
      bench.note(`bytes read without where / with it: ${shares.map((share) => share.toFixed(2)).join(", ")}`);
      // A query without the filter must not read the attributes.
      return [...figures, figure("library query: bytes read without where / with it", "times", shares.slice(-1))];
    }),
};
