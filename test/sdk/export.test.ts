/** How the built SDK reaches a receiver, and what it does with each kind of answer. */
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http2";
import { join } from "node:path";
import { Metadata, ServerCredentials, status } from "@grpc/grpc-js";
import { beforeAll, describe, expect, test } from "vitest";
import { exportResponse, statusResponse } from "../../src/otlp/responses.ts";
import { scratch, useCollector } from "../support/collector.ts";
import { available } from "../support/programs.ts";
import { installation, start } from "./support/app.ts";
import { grpcReceiver, httpReceiver } from "./support/receivers.ts";

const collector = useCollector({
  env: { RUNLIGHT_GRPC_PORT: "0", RUNLIGHT_INGEST_KEYS: "ingest", RUNLIGHT_ADMIN_KEYS: "admin" },
  key: "admin",
});
let folder;
beforeAll(() => {
  folder = installation();
});

const PRELUDE = `
  import { flush, run, tool } from "@runlight/sdk";
  const record = (agent) => run({ agent }, () => {});
  const send = async (agent) => (record(agent), console.log(await flush({ timeoutMs: 30_000 })));`;
const FLUSH_AND_EXIT = `await send("flushed"); record("last"); process.exit();`;

async function app(source, env) {
  const args = ["--input-type=module", "--eval", PRELUDE + source];
  const { stdout, stderr } = await start(process.execPath, args, { cwd: folder, env }).ended;
  return { flushes: stdout.split("\n").join(), warnings: stderr.split("\n").filter(Boolean) };
}

const otlp = (options) =>
  Object.fromEntries(Object.entries(options).map(([name, value]) => [`OTEL_EXPORTER_OTLP_${name}`, value]));
const grpc = (ENDPOINT, more) => otlp({ PROTOCOL: "grpc", ENDPOINT, ...more });
const plainGrpc = ({ port }) => grpc(`127.0.0.1:${port}`, { INSECURE: "true" });
const containing = (...texts) => texts.map((text) => expect.stringContaining(text));

function grpcError(code, retrySeconds) {
  const metadata = new Metadata();
  metadata.set("grpc-status-details-bin", statusResponse("protobuf", code, "no", retrySeconds));
  return { code, details: "café closed", metadata };
}

/** Fails the first request of each name, and accepts a repeat. */
function failingOnce(failureOf) {
  const seen = new Set();
  return (name, call) => (seen.has(name) || !seen.add(name) ? undefined : failureOf(name, call));
}

/** Each name is sent and flushed. A second flush then repeats it, if the SDK has kept it. */
const sendEach = (names) => `for (const name of ${JSON.stringify(names)}) await send(name), await flush();`;
const repeatedIn = ({ requests }) => requests.filter((name, index) => name === requests[index - 1]);

describe.concurrent("over gRPC", () => {
  const CODES = Object.keys(status).filter((name) => /^[A-Z]/.test(name) && name !== "OK");
  const RETRYABLE = ["CANCELLED", "DEADLINE_EXCEEDED", "ABORTED", "OUT_OF_RANGE", "UNAVAILABLE", "DATA_LOSS"];

  test.each(["only trailers", "headers and trailers"])(
    "only temporary errors are retried, and each other one is named once, in a reply of %s",
    async (shape) => {
      const receiver = await grpcReceiver(
        failingOnce((name, call) => {
          if (shape !== "only trailers") call.sendMetadata(new Metadata());
          if (name === "told to wait") return grpcError(status.RESOURCE_EXHAUSTED, 1);
          return name === "good" ? undefined : grpcError(status[name.replace(" again", "")]);
        }),
      );
      const names = [...CODES, "INTERNAL again", "told to wait", "good"];
      const { flushes, warnings } = await app(sendEach(names), plainGrpc(receiver));
      receiver.stop();
      expect(repeatedIn(receiver)).toEqual([...RETRYABLE, "told to wait"]);
      expect(flushes).toBe(names.map((name) => name === "good").join());
      const permanent = CODES.filter((code) => !RETRYABLE.includes(code));
      expect(warnings).toEqual(
        containing("cannot send", ...permanent.map((code) => `refused spans (${code}: café closed)`)),
      );
    },
  );

  test("a batch that is over the server's size limit holds up no other, also at exit", async () => {
    const receiver = await grpcReceiver(undefined, { options: { "grpc.max_receive_message_length": 10_000 } });
    const { flushes, warnings } = await app(
      `const large = () => tool("large", () => "word ".repeat(300_000))();
      large(); await send("first"); await send("second");
      process.on("exit", () => record("very last"));
      large(); large(); record("last"); process.exit();`,
      { ...plainGrpc(receiver), RUNLIGHT_CONTENT: "on" },
    );
    receiver.stop();
    expect([flushes, receiver.requests.length]).toEqual(["false,true", 4]);
    expect(receiver.requests.join()).toMatch(/first,second,.*last,very last/);
    expect(warnings).toEqual([expect.stringMatching(/RESOURCE_EXHAUSTED: .*larger than max.*BATCH_SIZE/)]);
  });

  test("a proxy's plain HTTP status counts as it does over HTTP", async () => {
    const statuses = [503, 404];
    const proxy = createServer((_, response) => response.writeHead(statuses.shift() ?? 500).end());
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    const { warnings } = await app(sendEach(["a"]), plainGrpc(proxy.address()));
    proxy.close();
    expect(warnings).toEqual([
      expect.stringMatching(/cannot send.*status 503/),
      ...containing("refused spans (status 404)"),
    ]);
  });
});

test.concurrent.each(["protobuf", "json"])("over HTTP with %s, only temporary errors are retried", async (encoding) => {
  const [permanent, temporary] = [
    ["301", "400", "401", "413", "500", "501", "505"],
    ["408", "429", "502", "503", "504"],
  ];
  const body = statusResponse(encoding, 3, "bad\n\x1b[31mspan");
  const receiver = await httpReceiver(failingOnce((name) => ({ status: Number(name), body })));
  const env = otlp({ ENDPOINT: receiver.url, PROTOCOL: `http/${encoding}` });
  const { warnings } = await app(sendEach([...permanent, ...temporary]), env);
  await receiver.stop();
  expect(repeatedIn(receiver)).toEqual(temporary);
  expect(warnings).toEqual(
    containing(...permanent.map((code) => `refused spans (status ${code}: bad [31mspan)`), "cannot send"),
  );
});

test.concurrent.each(["grpc", "http/protobuf", "http/json"])(
  "over %s, a partial success is reported and not repeated",
  async (protocol) => {
    const bodyFor = (name) =>
      exportResponse("span", protocol.endsWith("json") ? "json" : "protobuf", Number(name), "too old");
    const receiver = await (protocol === "grpc"
      ? grpcReceiver(bodyFor)
      : httpReceiver((name) => ({ body: bodyFor(name) })));
    const env = otlp({ ENDPOINT: `http://127.0.0.1:${receiver.port}`, PROTOCOL: protocol, COMPRESSION: "gzip" });
    if (protocol !== "grpc") delete env.OTEL_EXPORTER_OTLP_COMPRESSION;
    const ended = await app(`await send("0"); await send("0"); record("2"); process.exit();`, env);
    const flushed = await app(`await send("1"); await send("3");`, env);
    await receiver.stop();
    expect(receiver.requests).toEqual(["0", "0", "2", "1", "3"]);
    expect([ended, flushed]).toEqual([
      { flushes: "true,true", warnings: containing("accepted spans (warning: too old)", "(2 in one batch: too old)") },
      { flushes: "false,false", warnings: containing("refused some spans (1 in one batch: too old)") },
    ]);
  },
);

test.concurrent("at exit, the batches after one that fails are still sent", async () => {
  const receiver = await httpReceiver((name) => ({ status: Number(name) }));
  const source = `for (const name of ["400", "502", "500", "200"]) record(name); process.exit();`;
  const { warnings } = await app(source, { RUNLIGHT_URL: receiver.url, OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "1" });
  await receiver.stop();
  expect([...new Set(receiver.requests)]).toEqual(["400", "502", "500", "200"]);
  expect(warnings).toEqual(containing("status 400", "status 502", "status 500"));
});

describe.concurrent("an endpoint", () => {
  const DELIVERED = { flushes: "true", warnings: [] };
  const grpcAddress = () => /or (\S+) \(OTLP\/gRPC\)/.exec(collector.output())[1];

  test("given as host:port reaches the collector without TLS", async () => {
    const env = grpc(grpcAddress(), { TRACES_INSECURE: "true", HEADERS: "Authorization=Bearer%20ingest" });
    expect(await app(FLUSH_AND_EXIT, env)).toEqual(DELIVERED);
    await collector.flush();
    expect(await collector.sql("SELECT agent FROM runs ORDER BY agent")).toEqual([
      { agent: "flushed" },
      { agent: "last" },
    ]);
  });

  test("can be a Unix socket", async () => {
    const address = `unix://${join(scratch(), "otlp.sock")}`;
    const receiver = await grpcReceiver(undefined, { address });
    const ended = await app(FLUSH_AND_EXIT, grpc(address, { INSECURE: "true" }));
    receiver.stop();
    expect([ended, receiver.requests]).toEqual([DELIVERED, ["flushed", "last"]]);
  });

  test.runIf(available("openssl", ["version"]))("given as host:port uses TLS by default", async () => {
    const [cert, key] = ["cert.pem", "key.pem"].map((name) => join(scratch(), name));
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost".split(" ");
    const names = ["-addext", "subjectAltName=IP:127.0.0.1"];
    execFileSync("openssl", [...request, ...names, "-out", cert, "-keyout", key], { stdio: "ignore" });
    const pair = { cert_chain: readFileSync(cert), private_key: readFileSync(key) };
    const receiver = await grpcReceiver(undefined, {
      credentials: ServerCredentials.createSsl(pair.cert_chain, [pair], true),
    });
    const tls = { CERTIFICATE: cert, CLIENT_CERTIFICATE: cert, CLIENT_KEY: key };
    const trusting = await app(FLUSH_AND_EXIT, grpc(`127.0.0.1:${receiver.port}`, tls));
    const doubting = await app(FLUSH_AND_EXIT, grpc(`127.0.0.1:${receiver.port}`));
    receiver.stop();
    expect([trusting, receiver.requests]).toEqual([DELIVERED, ["flushed", "last"]]);
    expect(doubting.warnings).toEqual([expect.stringMatching(/SELF_SIGNED.*OTEL_EXPORTER_OTLP_CERTIFICATE/)]);
  });

  test.each([
    ["lacks INSECURE", () => grpc(grpcAddress()), /cannot send.*OTEL_EXPORTER_OTLP_INSECURE=true/],
    ["lacks a key", () => grpc(`http://${grpcAddress()}`), /UNAUTHENTICATED.*OTEL_EXPORTER_OTLP_HEADERS/],
    ["is an HTTP port, for gRPC", () => grpc(collector.url), /cannot send.*OTEL_EXPORTER_OTLP_PROTOCOL/],
    ["is a gRPC port, for HTTP", () => ({ RUNLIGHT_URL: `http://${grpcAddress()}` }), /the collector's HTTP port/],
    ["has no scheme, for HTTP", () => ({ RUNLIGHT_URL: grpcAddress() }), /no spans are sent: RUNLIGHT_URL must start/],
  ])("that %s gets one warning that says what to change", async (_, env, warning) => {
    expect(await app(FLUSH_AND_EXIT, env())).toEqual({ flushes: "false", warnings: [expect.stringMatching(warning)] });
  });
});
