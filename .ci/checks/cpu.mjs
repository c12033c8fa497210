// Times are compared only within one run. A shared machine makes even those ratios vary, so each limit leaves room, a
// miss is measured again, and the best round counts.
import { atMost, checkGuards } from "./guards.mjs";

await checkGuards({
  "ingest --peers none": { "Runlight: collector's peak memory": atMost(512) },
  "search --spans 4000 --search-spans 300000": {
    "slowest search / plain scan: CPU": atMost(9),
    "most bytes read by a search / plain scan": atMost(1.75),
  },
  "sdk-cpu --peers openllmetry": {
    "short: call with Runlight / with OpenLLMetry": atMost(1.1),
    "long: call with Runlight / with OpenLLMetry": atMost(1),
    "streamed: call with Runlight / with OpenLLMetry": atMost(1.05),
  },
  "sdk-python-cpu --peers openinference,openllmetry --python-calls 400": Object.fromEntries(
    ["short", "long", "streamed"].flatMap((call) =>
      ["OpenInference", "OpenLLMetry"].map((peer) => [`${call}: call with Runlight / with ${peer}`, atMost(1)]),
    ),
  ),
});
