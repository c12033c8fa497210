// Runlight and the Go collector run at the same time, so other work on the machine slows both alike. The rates
// are low enough for two slow cores to keep up with both, because a system that falls behind is measured in a burst.
// docs/performance.md gives the figure that each limit was set under.
import { atLeast, atMost, checkGuards } from "./guards.mjs";

// The public runs are kept outside the repository.
const TRANSCRIPTS = process.env.TRANSCRIPTS ?? "../shared/runs/tau2.jsonl.gz";
const AGAINST_GO = `--warm-up 15000 --peers go --together --transcripts ${TRANSCRIPTS}`;
const CPU = "Runlight / Go collector: spans per CPU-second";
const DISK = "Runlight / Go collector: disk per span";

await checkGuards({
  [`ingest-paced --rate 3000 --paced-spans 90000 ${AGAINST_GO}`]: {
    [CPU]: atLeast(0.58),
    [DISK]: atMost(0.37),
    "Runlight: collector's peak memory": atMost(512),
  },
  [`ingest-paced --rate 2000 --step-seconds 4 --paced-spans 70000 ${AGAINST_GO}`]: {
    [CPU]: atLeast(0.51),
  },
  [`ingest-bare-paced --rate 3000 --paced-spans 75000 ${AGAINST_GO}`]: {
    [CPU]: atLeast(0.33),
    [DISK]: atMost(1.6),
  },
});
