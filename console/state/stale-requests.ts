/** The requests whose old value is still on the page because a refresh failed. One banner reports them all. */
import { Store } from "./store.ts";

export interface StaleRequest {
  /** When the value was loaded, in epoch milliseconds. */
  loadedAt: number;
  /** Why the refresh failed. */
  reason: string;
  retry(): void;
}

export const staleRequests = new Store<StaleRequest[]>([]);

/** Lists the request until the returned function is called. */
export function reportStale(request: StaleRequest): () => void {
  staleRequests.set([...staleRequests.value, request]);
  return () => staleRequests.set(staleRequests.value.filter((each) => each !== request));
}
