import { promisify } from "node:util";
import {
  type handleUnaryCall,
  logVerbosity,
  Metadata,
  Server,
  ServerCredentials,
  ServerInterceptingCall,
  type ServerInterceptor,
  type ServerListener,
  setLogVerbosity,
} from "@grpc/grpc-js";
import pLimit, { type LimitFunction } from "p-limit";
import { PROJECT_HEADER } from "../../src/input/project.ts";
import { statusResponse } from "../../src/otlp/responses.ts";
import { type Caller, requirePermission } from "../auth/caller.ts";
import type { Collector } from "../collector.ts";
import { ApiError } from "../http/api-error.ts";
import { MAX_REQUEST_BYTES } from "../http/memory-budget.ts";
import { reachableName, withBrackets } from "../http/server.ts";
import { defaultProject, type Installation, projectNamed } from "../installation.ts";
import type { ExportRequest } from "./receiver.ts";

const pathOf = (service: string): string => `/opentelemetry.proto.collector.${service}/Export`;
const SIGNALS = new Map<string, ExportRequest["signal"]>([
  [pathOf("trace.v1.TraceService"), "span"],
  [pathOf("logs.v1.LogsService"), "log"],
  [pathOf("metrics.v1.MetricsService"), "metric"],
]);
/** The gRPC library buffers a whole message before we can count its bytes, so only this many are read at once. */
const MAX_READING = 8;
/** With several projects, one project's slow senders leave the other places free. */
const MAX_READING_IN_PROJECT = 5;
/** In each project. */
const MAX_WAITING = 1000;

export interface GrpcServer {
  address: string;
  close(): Promise<void>;
}

/** Serves OTLP/gRPC. Messages pass through as bytes to the same receiver that HTTP uses. */
export async function listenGrpc(installation: Installation, port: number): Promise<GrpcServer> {
  const { host, tls } = installation.settings;
  const server = new Server({
    "grpc.max_receive_message_length": MAX_REQUEST_BYTES,
    interceptors: [admissionInterceptor(installation)],
  });
  // The library's own log would repeat our message about a port that is taken.
  setLogVerbosity(logVerbosity.NONE);
  const identity = (bytes: Buffer) => bytes;
  for (const [path, signal] of SIGNALS) {
    server.register(path, exportHandler(installation, signal), identity, identity, "unary");
  }
  const credentials = tls
    ? ServerCredentials.createSsl(null, [{ cert_chain: tls.cert, private_key: tls.key }])
    : ServerCredentials.createInsecure();
  const bound = await promisify(server.bindAsync).call(server, `${withBrackets(host)}:${port}`, credentials);
  return {
    address: `${reachableName(host)}:${bound}`,
    async close() {
      const forceTimer = setTimeout(() => server.forceShutdown(), 5000);
      await promisify(server.tryShutdown).call(server);
      clearTimeout(forceTimer);
    },
  };
}

function callerOf({ keys }: Installation, metadata: Metadata): Caller {
  const [authorization, chosen] = ["authorization", PROJECT_HEADER].map((name) => metadata.get(name)[0]?.toString());
  return keys.identify(authorization, chosen, "ingest");
}

/** The interceptor has accepted the caller by now. */
function exportHandler(installation: Installation, signal: ExportRequest["signal"]): handleUnaryCall<Buffer, Buffer> {
  return ({ request: body, metadata }, reply) => {
    const collector = projectNamed(installation, callerOf(installation, metadata).project);
    const received = collector.budget.track((reserve) => {
      reserve(body.length);
      return collector.pipeline.receiver.receive({ signal, encoding: "protobuf", body });
    });
    received.then(
      (bytes) => reply(null, bytes),
      (error) => reply(statusOf(collector, error)),
    );
  };
}

/** Checks the key before any of the message is read, and bounds how many are read at once and for how long. */
function admissionInterceptor(installation: Installation): ServerInterceptor {
  const reading = pLimit(MAX_READING);
  const { projects } = installation;
  const places = projects.size > 1 ? MAX_READING_IN_PROJECT : MAX_READING;
  const queues = new Map([...projects.values()].map((collector) => [collector, pLimit(places)]));
  return ({ path }, call) => {
    let collector = defaultProject(installation);
    const reject = (error: unknown) => call.sendStatus(statusOf(collector, error));
    const timeout = setTimeout(
      () => reject(new ApiError(408, "the request took too long to arrive")),
      installation.settings.requestTimeoutMs,
    );
    let endReading = () => {};
    const hasEnded = new Promise<void>((resolve) => (endReading = resolve)).then(() => clearTimeout(timeout));
    const listener: ServerListener = {
      onReceiveMetadata(metadata, next) {
        try {
          const caller = callerOf(installation, metadata);
          collector = projectNamed(installation, caller.project);
          requirePermission(caller, "ingest");
          collector.pipeline.receiver.admit(SIGNALS.get(path) as ExportRequest["signal"]);
        } catch (error) {
          return reject(error);
        }
        const queue = queues.get(collector) as LimitFunction;
        if (queue.pendingCount >= MAX_WAITING)
          return reject(new ApiError(503, "the collector is busy with other requests"));
        void queue(reading, () => {
          next(metadata);
          return hasEnded;
        });
      },
      onReceiveHalfClose(next) {
        endReading();
        next();
      },
      // Called for every call, however it ends.
      onCancel: () => endReading(),
    };
    return new ServerInterceptingCall(call, { start: (begin) => begin(listener) });
  };
}

function statusOf({ failures }: Collector, error: unknown): { code: number; details: string; metadata: Metadata } {
  const apiError = ApiError.of(error);
  const { code, message, retrySeconds } = apiError;
  failures.record("a gRPC export", apiError);
  failures.countRefusedExport(apiError);
  const metadata = new Metadata();
  metadata.set("grpc-status-details-bin", statusResponse("protobuf", code, message, retrySeconds));
  return { code, details: message, metadata };
}
