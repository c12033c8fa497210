// These figures count bytes, so other work on the machine does not change them.
import { atMost, checkGuards } from "./guards.mjs";

await checkGuards({
  "dashboards --spans 2000 --steps 400000 --older-steps 200000 --days 7 --other-spans 1000000": {
    "7 days, largest share of the raw runs that a query reads": atMost(0.45),
    "15 minutes, bytes read, 7 days / 1 day": atMost(2.5),
    "24 hours, most bytes read by a panel / plain scan": atMost(1.3),
    "one run by id / its row alone": atMost(3.5),
  },
  "diagnosis --diagnosis-runs 50000": { "bytes read for the incidents / plain scan": atMost(14) },
  "problems-and-alerts --spans 2000 --month-steps 6000000": {
    "rows read by the list / runs in its range": atMost(1),
    "bytes read by the whole view / plain scan": atMost(2.2),
    "runs read by a monthly budget / runs stored": atMost(0.1),
    "rows read by cost-spike / runs stored": atMost(0.1),
  },
});
