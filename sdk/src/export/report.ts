/** Tells the developer why spans did not arrive, and what to change. */
import { scrub } from "../privacy/scrub.ts";
import { settings } from "../settings.ts";
import { warn } from "../warn.ts";
import type { Destination } from "./destination.ts";
import type { ExportResult } from "./result.ts";

const MAX_MESSAGE_LENGTH = 300;

/** What to change for a cause, if spans go to `RUNLIGHT_URL` and if they go to the standard endpoint. */
const ADVICE: { causes: RegExp; runlight?: string; standard: string }[] = [
  {
    causes: /^(?:status 40[13]|UNAUTHENTICATED|PERMISSION_DENIED)$/,
    runlight: "Set RUNLIGHT_API_KEY to one of the collector's ingest keys.",
    standard: "Check the key in OTEL_EXPORTER_OTLP_HEADERS.",
  },
  {
    causes: /^(?:status (?:3..|40[45]|415)|UNIMPLEMENTED|ERR_HTTP2_ERROR|HPE_.*)$/,
    runlight: "Check RUNLIGHT_URL, which must name the collector's HTTP port.",
    standard: "Check that the endpoint and its port are those for OTEL_EXPORTER_OTLP_PROTOCOL.",
  },
  {
    causes: /^(?:EPROTO|ERR_SSL_WRONG_VERSION_NUMBER|ERR_SSL_PACKET_LENGTH_TOO_LONG)$/,
    runlight: "If the collector has no TLS, start RUNLIGHT_URL with http://.",
    standard:
      "If the collector has no TLS, start the endpoint with http://, or for host:port set OTEL_EXPORTER_OTLP_INSECURE=true.",
  },
  {
    causes: /SELF_SIGNED|^UNABLE_TO_(?:VERIFY|GET_ISSUER)/,
    runlight: "Name the file of the collector's certificate authority in NODE_EXTRA_CA_CERTS.",
    standard: "Name the file of the collector's certificate authority in OTEL_EXPORTER_OTLP_CERTIFICATE.",
  },
  {
    causes: /^(?:status 413|RESOURCE_EXHAUSTED)$/,
    standard: "If the request was too large, lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE or raise the receiver's limit.",
  },
];

/** Warns once of an outage, whatever its causes, and once for each cause of a rejection. */
export function report({ outcome, cause = "", message }: ExportResult): void {
  const { destination } = settings();
  if (destination.problem) {
    warn("endpoint", `no spans are sent: ${destination.problem}`);
    return;
  }
  const address = destination.socketPath?.replace("\0", "@") ?? new URL(destination.url).origin;
  const explanation = typeof message === "string" ? printable(message) : "";
  const why = explanation ? `${cause}: ${explanation}` : cause;
  const text = {
    accepted: `${address} accepted spans (${why}).`,
    partial: `${address} refused some spans (${why}). These spans are lost.`,
    rejected: `${address} refused spans (${why}). These spans are lost.`,
    retryable: `cannot send to ${address} (${why}). The newest spans are kept until the collector answers or the process ends.`,
    overflow: `the queue for ${address} is full (${why}). The oldest spans are lost.`,
  }[outcome];
  warn(`export ${outcome} ${outcome === "rejected" ? cause : ""}`, `${text} ${adviceFor(cause, destination)}`.trim());
}

function adviceFor(cause: string, { isRunlight }: Destination): string {
  const advice = ADVICE.find(({ causes }) => causes.test(cause));
  return (isRunlight ? advice?.runlight : undefined) ?? advice?.standard ?? "";
}

/** The collector's text goes into the application's log, so it must hold no key, line break or terminal command. */
const printable = (message: string): string =>
  scrub(message)
    .replace(/[\p{C}\s]+/gu, " ")
    .trim()
    .slice(0, MAX_MESSAGE_LENGTH);
