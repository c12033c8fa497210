import { execFile, execFileSync } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client, credentials, Metadata, status } from "@grpc/grpc-js";
import { describe, expect, it, onTestFinished } from "vitest";
import { encodeJson } from "../../../src/otlp/encode-json.ts";
import { cleanEnv, newDatabase, runlight, scratch, startCollector, useCollector } from "../../support/collector.ts";
import { faultyLink } from "../../support/faulty-link.ts";
import { available, PYTHON } from "../../support/programs.ts";
import { fromProtobuf, toProtobuf } from "../../support/protobuf.ts";
import { chatSpan, log, runSpans } from "../../support/records.ts";

const env = {
  RUNLIGHT_GRPC_PORT: "0",
  RUNLIGHT_INGEST_KEYS: "ingest",
  RUNLIGHT_READ_KEYS: "read",
  RUNLIGHT_ADMIN_KEYS: "admin",
};
const grpcAddress = (collector) => /or (\S+) \(OTLP\/gRPC\)/.exec(collector.output())[1];
const collector = useCollector({ env, key: "admin" });

const SCRIPTS = {
  JavaScript: () => [process.execPath, ["test/fixtures/exporters/send.mjs"]],
  Python: (protocol) => [PYTHON, ["test/fixtures/exporters/send.py", protocol.split("/")[0]]],
};
function exportWith(language, protocol, endpoint, more = {}) {
  const variables = {
    OTEL_SERVICE_NAME: `${language} ${protocol}`,
    OTEL_METRICS_EXPORTER: "none",
    OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
    OTEL_EXPORTER_OTLP_ENDPOINT: endpoint,
    OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20ingest",
    OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
  };
  return promisify(execFile)(...SCRIPTS[language](protocol), { env: { ...cleanEnv(), ...variables, ...more } });
}

const ARRIVED = `
  SELECT runs.service AS service, input_tokens, body
  FROM runs JOIN logs USING trace_id`;
const hasPython = available(
  PYTHON,
  ["-c", "import opentelemetry.exporter.otlp.proto.grpc"],
  "Python with opentelemetry-exporter-otlp",
);

describe.each(["grpc", "http/protobuf"])("the stock exporter over %s", (protocol) => {
  const sends = (language) => async () => {
    await exportWith(language, protocol, protocol === "grpc" ? `http://${grpcAddress(collector)}` : collector.url);
    await collector.flush();
    expect(await collector.sql(ARRIVED)).toContainEqual({
      service: `${language} ${protocol}`,
      input_tokens: 7,
      body: "hello",
    });
  };
  it("in JavaScript", sends("JavaScript"));
  it.runIf(hasPython)("in Python", sends("Python"));
});

describe("gRPC's status codes", () => {
  const spans = (records) => toProtobuf(encodeJson(records[0].signal, records));
  function call(body, { key = "ingest", target = collector, service = "trace.v1.TraceService" } = {}) {
    const client = new Client(grpcAddress(target), credentials.createInsecure());
    onTestFinished(() => client.close());
    const metadata = new Metadata();
    if (key) metadata.set("authorization", `Bearer ${key}`);
    const same = (bytes) => bytes;
    return new Promise((resolve) =>
      client.makeUnaryRequest(
        `/opentelemetry.proto.collector.${service}/Export`,
        same,
        same,
        body,
        metadata,
        (error, reply) => resolve(error ?? fromProtobuf("Reply", reply)),
      ),
    );
  }

  it("are OK for good data, for partly good data and for metrics, many at once", async () => {
    expect(await Promise.all(Array.from({ length: 30 }, () => call(spans([chatSpan()]))))).toEqual(Array(30).fill({}));
    expect(await call(spans([chatSpan({ attributes: { large: "word ".repeat(1_000_000) } })]))).toEqual({});
    expect(await call(spans([chatSpan(), chatSpan({ spanId: "" })]))).toMatchObject({
      partialSuccess: { rejected: "1" },
    });
    expect((await call(Buffer.alloc(0), { service: "metrics.v1.MetricsService" })).partialSuccess.errorMessage).toMatch(
      /not stored/,
    );
  });

  it("tell bad data, too much data and wrong keys apart", async () => {
    const good = spans([chatSpan()]);
    expect(await call(good.subarray(0, -5))).toMatchObject({ code: status.INVALID_ARGUMENT });
    expect(await call(spans([log()]))).toMatchObject({
      code: status.INVALID_ARGUMENT,
      details: expect.stringContaining("holds logs"),
    });
    expect(await call(Buffer.alloc(65 << 20))).toMatchObject({ code: status.RESOURCE_EXHAUSTED });
    const codes = await Promise.all(["", "wrong", "read"].map(async (key) => (await call(good, { key })).code));
    expect(codes).toEqual([status.UNAUTHENTICATED, status.UNAUTHENTICATED, status.PERMISSION_DENIED]);
  });

  it("ask for a retry, with a delay, when the spool is full", async () => {
    const link = await faultyLink(newDatabase());
    link.set("down");
    const target = await startCollector({ env, address: link.address, args: ["--spool-limit", "1KB"] });
    expect(await call(spans(runSpans()), { target })).toEqual({});
    const error = await call(spans(runSpans()), { target });
    const [detail] = fromProtobuf("Status", error.metadata.get("grpc-status-details-bin")[0]).details;
    expect([error.code, fromProtobuf("RetryInfo", detail.value)]).toEqual([
      status.UNAVAILABLE,
      { retryDelay: { seconds: "2" } },
    ]);
  });
});

it.runIf(available("openssl", ["version"]))("serves HTTP and gRPC over TLS", async () => {
  const [cert, key] = ["cert.pem", "key.pem"].map((name) => join(scratch(), name));
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"];
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-out", cert, "-keyout", key, ...subject], {
    stdio: "ignore",
  });
  const secure = await startCollector({ env, args: ["--tls-cert", cert, "--tls-key", key] });
  const byName = (address) => address.replace("127.0.0.1", "localhost");

  await exportWith("JavaScript", "grpc", `https://${byName(grpcAddress(secure))}`, {
    OTEL_EXPORTER_OTLP_CERTIFICATE: cert,
  });
  const client = { RUNLIGHT_URL: byName(secure.url), RUNLIGHT_API_KEY: "read", NODE_EXTRA_CA_CERTS: cert };
  const services = async () => (await runlight(["sql", ARRIVED], { env: client })).stdout;
  await expect.poll(services, { timeout: 30_000, interval: 1000 }).toContain("JavaScript grpc");
  await expect(fetch(`${secure.url.replace("https", "http")}/healthz`)).rejects.toThrow();
});
