import { type Endpoint, endpointAt } from "../apis/recognise.ts";

export interface Address {
  url: URL;
  endpoint: Endpoint | undefined;
}

/** An application calls the same few models again and again, so their addresses are read once. */
const MAX_KNOWN = 100;
const known = new Map<string, Address>();

export function addressOf(text: string): Address | undefined {
  const kept = known.get(text);
  if (kept || !URL.canParse(text)) return kept;
  const url = new URL(text);
  const address = { url, endpoint: endpointAt(url.pathname) };
  if (known.size >= MAX_KNOWN) known.clear();
  if (address.endpoint) known.set(text, address);
  return address;
}
