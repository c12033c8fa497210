import { type Endpoint, endpointAt } from "../apis/recognise.ts";

export interface ParsedUrl {
  url: URL;
  endpoint: Endpoint | undefined;
}

/** An application calls the same few model URLs again and again, so each is parsed once. */
const MAX_CACHED = 100;
const cache = new Map<string, ParsedUrl>();

export function parseUrl(text: string): ParsedUrl | undefined {
  const cached = cache.get(text);
  if (cached || !URL.canParse(text)) return cached;
  const url = new URL(text);
  const parsed = { url, endpoint: endpointAt(url.pathname) };
  if (cache.size >= MAX_CACHED) cache.clear();
  if (parsed.endpoint) cache.set(text, parsed);
  return parsed;
}
