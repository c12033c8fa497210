/** OTLP receivers that answer as a test tells them to, and keep the names of the spans in each request. */
import { promisify } from "node:util";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { decode } from "../../../src/otlp/decode.ts";
import { listen } from "./rig.ts";

const EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";

const namesIn = (encoding, body) =>
  decode("span", encoding, body)
    .records.map((span) => span.name.replace("invoke_agent ", ""))
    .join();

/** `answer(names, call)` returns an error for grpc-js, or the bytes of the response, or nothing for a plain success. */
export async function grpcReceiver(answer = () => {}, { address = "127.0.0.1:0", credentials, options } = {}) {
  const requests = [];
  const server = new Server(options);
  const same = (bytes) => bytes;
  const handle = (call, reply) => {
    requests.push(namesIn("protobuf", call.request));
    const given = answer(requests.at(-1), call) ?? Buffer.alloc(0);
    return Buffer.isBuffer(given) ? reply(null, given) : reply(given);
  };
  server.register(EXPORT, handle, same, same, "unary");
  const port = await promisify(server.bindAsync).call(
    server,
    address,
    credentials ?? ServerCredentials.createInsecure(),
  );
  return { requests, port, stop: () => server.forceShutdown() };
}

/** `answer(names)` returns `{ status, body }`, or nothing for a plain success. */
export async function httpReceiver(answer = () => {}) {
  const requests = [];
  const server = await listen(({ headers: { "content-type": type } }, body, response) => {
    requests.push(namesIn(type.includes("json") ? "json" : "protobuf", body));
    const given = answer(requests.at(-1));
    response.writeHead(given?.status ?? 200, { "content-type": type }).end(given?.body);
  });
  return { ...server, requests };
}
