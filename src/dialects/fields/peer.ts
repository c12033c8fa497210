import { SPAN_KIND, type TelemetryRecord } from "../../otlp/record.ts";

/** In order of preference. The last two are from before the HTTP and database conventions were stable. */
const ADDRESS_KEYS = ["server.address", "peer.service", "net.peer.name", "http.host"];
const URL_KEYS = ["url.full", "http.url"];
/** An embedded database or a broker's client may report no address. */
const SYSTEM_KEYS = ["db.system.name", "db.system", "messaging.system"];
const MAX_LENGTH = 255;

/** The server that an outgoing request or query went to. Undefined for any other record. */
export function peerOf(record: TelemetryRecord): string | undefined {
  if (record.signal !== "span" || (record.kind !== SPAN_KIND.client && record.kind !== SPAN_KIND.producer)) return;
  const first = (keys: string[]): string | undefined => {
    for (const key of keys) if (record.attributes.has(key)) return record.attributes.text(key);
    return undefined;
  };
  return (first(ADDRESS_KEYS) || hostOf(first(URL_KEYS)) || first(SYSTEM_KEYS))?.slice(0, MAX_LENGTH);
}

const hostOf = (url: string | undefined): string | undefined =>
  url && URL.canParse(url) ? new URL(url).hostname : undefined;
