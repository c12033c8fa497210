import { formatTime } from "../../src/input/time.ts";
import { escapeInvisible } from "../components/text.tsx";
import { preferences } from "../state/preferences.ts";
import { staleRequests } from "../state/stale-requests.ts";

/** The collector words its errors as a clause, which the command line puts after its own name. */
const asSentence = (text: string): string =>
  text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/[^.]$/, "$&.");

/** It stays in view while the page scrolls, so that no old figure is read without it. */
export function StaleBanner() {
  const stale = staleRequests.use();
  const latest = stale.at(-1);
  if (!latest) return null;
  // Other parts of the page may be older still, because a list is not refreshed until the user asks.
  const since = formatTime(Math.min(...stale.map(({ loadedAt }) => loadedAt)), preferences.value.zone);
  const retry = () => {
    for (const request of stale) request.retry();
  };
  return (
    <div class="condition warning stale-banner" role="alert" aria-label="Out of date">
      <span class="tag solid warning">Out of date</span>
      <p>
        <strong>A refresh failed, so some data on this page is from {since} or earlier.</strong>{" "}
        {escapeInvisible(asSentence(latest.reason))}{" "}
        <button type="button" class="link" onClick={retry}>
          Try again
        </button>
      </p>
    </div>
  );
}
