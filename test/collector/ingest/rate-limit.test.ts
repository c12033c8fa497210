import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:http2";
import { createInterface } from "node:readline";
import { Client, credentials, Metadata, status } from "@grpc/grpc-js";
import { describe, expect, it, onTestFinished } from "vitest";
import { encodeJson } from "../../../src/otlp/encode-json.ts";
import { cleanEnv, useCollector } from "../../support/collector.ts";
import { available, PYTHON } from "../../support/programs.ts";
import { fromProtobuf, toProtobuf } from "../../support/protobuf.ts";
import { chatSpan } from "../../support/records.ts";

const project = (key, records_per_second) => ({ admin_keys: [key], limits: { records_per_second } });
const collector = useCollector({
  config: { projects: { flood: project("flood", 0.0001), paced: project("paced", 10) } },
  env: { RUNLIGHT_GRPC_PORT: "0", RUNLIGHT_ADMIN_KEYS: "admin", RUNLIGHT_REQUEST_TIMEOUT: "1h" },
  key: "admin",
});
const EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
const as = (key) => ({ authorization: `Bearer ${key}` });
const grpcAddress = () => /or (\S+) \(OTLP\/gRPC\)/.exec(collector.output())[1];
const batch = () => encodeJson("span", [chatSpan(), chatSpan()]);
const metrics = async (key) => (await collector.request("/metrics", { headers: as(key) })).text();
const limitedRequests = async (key) =>
  Number(/^runlight_rate_limited_requests_total\S* (\d+)/m.exec(await metrics(key))[1]);

function exportOverGrpc(key) {
  const client = new Client(grpcAddress(), credentials.createInsecure());
  onTestFinished(() => client.close());
  const metadata = Metadata.fromHttp2Headers(as(key));
  return new Promise((done) =>
    client.makeUnaryRequest(EXPORT, Buffer.from, Buffer.from, toProtobuf(batch()), metadata, done),
  );
}

it("tells a project that is past its limit to retry, says so in its doctor, and leaves the others alone", async () => {
  expect((await collector.post("/v1/traces", batch(), as("flood"))).status).toBe(200);
  const refused = await collector.post("/v1/traces", batch(), as("flood"));
  expect([refused.status, refused.headers.get("retry-after"), (await refused.json()).message]).toEqual([
    503,
    "60",
    "the project is over its rate limit of 0.0001 records per second",
  ]);
  const error = await exportOverGrpc("flood");
  const [detail] = fromProtobuf("Status", error.metadata.get("grpc-status-details-bin")[0]).details;
  expect([error.code, fromProtobuf("RetryInfo", detail.value)]).toEqual([
    status.UNAVAILABLE,
    { retryDelay: { seconds: "60" } },
  ]);

  const { conditions } = await (await collector.request("/api/v1/health", { headers: as("flood") })).json();
  expect(conditions).toContainEqual(expect.objectContaining({ cause: "rate_limited", kind: "warning" }));
  expect(await collector.cli("doctor", "--project", "flood")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(
      /in the project flood.*retry 2 export requests.*rate limit.*raise the project's `limits`/s,
    ),
  });
  expect(await limitedRequests("flood")).toBe(2);
  expect(await metrics("flood")).toMatch(/refused_requests_total\{status="503".* 0$/m);

  expect([(await collector.post("/v1/traces", batch())).status, await exportOverGrpc("admin")]).toEqual([200, null]);
  const seenByOthers = [await collector.get("/api/v1/health"), await collector.get("/api/v1/senders")];
  expect(JSON.stringify(seenByOthers)).not.toMatch(/rate.limit/);
});

it("reads a project's gRPC call while many of another project's are stalled", async () => {
  const session = connect(`http://${grpcAddress()}`);
  onTestFinished(() => session.destroy());
  await once(session, "connect");
  const headers = { ":method": "POST", ":path": EXPORT, "content-type": "application/grpc", te: "trailers" };
  for (let call = 0; call < 20; call++) session.request({ ...headers, ...as("paced") }).on("error", () => {});
  // This call is refused at once, after the collector has seen those before it.
  await once(session.request({ ...headers, ...as("unknown") }), "response");
  expect(await exportOverGrpc("admin")).toBeNull();
});

describe("a stock exporter that is told to retry loses nothing", () => {
  const hasPython = available(
    PYTHON,
    ["-c", "import opentelemetry.exporter.otlp.proto.grpc"],
    "Python with opentelemetry-exporter-otlp",
  );
  let sent = 0;
  const script = "test/fixtures/exporters/send-batches";

  const losesNothing = (command, args) => async () => {
    const env = {
      ...cleanEnv(),
      OTEL_EXPORTER_OTLP_ENDPOINT: args.includes("grpc") ? `http://${grpcAddress()}` : collector.url,
      OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20paced",
      // Python reads this as seconds, and JavaScript as milliseconds.
      OTEL_EXPORTER_OTLP_TIMEOUT: "100000",
    };
    const child = spawn(command, args, { env, stdio: ["pipe", "pipe", "ignore"] });
    onTestFinished(() => child.kill());
    const results = createInterface(child.stdout)[Symbol.asyncIterator]();

    // The batches grow until one is refused, so that happens however slow the machine is.
    const before = await limitedRequests("paced");
    for (let size = 10; (await limitedRequests("paced")) === before; size++) {
      child.stdin.write(`${size}\n`);
      expect((await results.next()).value).toBe("SUCCESS");
      sent += size;
    }
    await collector.post("/api/v1/flush", {}, as("paced"));
    const sql = "SELECT count() AS spans FROM spans";
    expect((await (await collector.post("/api/v1/sql", { sql }, as("paced"))).json()).rows).toEqual([{ spans: sent }]);
  };
  it("in JavaScript over HTTP", losesNothing(process.execPath, [`${script}.mjs`]));
  it.runIf(hasPython)("in Python over gRPC", losesNothing(PYTHON, [`${script}.py`, "grpc"]));
});
