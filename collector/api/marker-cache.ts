import { LRUCache } from "lru-cache";
import { MINUTE_MS } from "../../src/diagnosis/traffic.ts";
import type { Range } from "../../src/input/time.ts";
import type { Scope } from "../../src/reports/incidents/query-context.ts";
import type { IncidentMarkers } from "./schemas/incidents.ts";

const newCache = () => new LRUCache<string, IncidentMarkers>({ max: 100, ttl: MINUTE_MS });

/** Lets the dashboards of one scope and range share a diagnosis for a minute. */
export class MarkerCache {
  readonly #flushedAt: () => number;
  #results = newCache();

  /** A caller that has waited for its runs to be stored expects to see them, so `flushedAt` expires all results. */
  constructor(flushedAt: () => number) {
    this.#flushedAt = flushedAt;
  }

  /** Only finished results are shared, because a diagnosis stops when its caller leaves. */
  async get(
    scope: Scope,
    { from, to }: Range,
    seesContent: boolean,
    load: () => Promise<IncidentMarkers>,
  ): Promise<IncidentMarkers> {
    const key = JSON.stringify([
      scope,
      seesContent,
      [from, to].map((time) => Math.floor(time / MINUTE_MS)),
      this.#flushedAt(),
    ]);
    const results = this.#results;
    const known = results.get(key);
    if (known) return known;
    const markers = await load();
    results.set(key, markers);
    return markers;
  }

  /** A diagnosis that is under way may have read deleted runs. It stores its result in the cache that is dropped here. */
  clear(): void {
    this.#results = newCache();
  }
}
