// Runlight and the Go collector run at the same time, so other work on the machine slows both alike.
// docs/performance.md gives the figure that each limit was set under.
import { existsSync } from "node:fs";
import { atLeast, atMost, checkGuards } from "./guards.mjs";

// The public runs are kept outside the repository.
const TRANSCRIPTS = process.env.TRANSCRIPTS ?? "../shared/runs/tau2.jsonl.gz";
const AGAINST_GO = `--peers go --together --transcripts ${TRANSCRIPTS}`;
const CPU = "Runlight / Go collector: spans per CPU-second";
const DISK = "Runlight / Go collector: disk per span";

const GUARDS = {
  [`ingest-paced --rate 5000 ${AGAINST_GO}`]: {
    [CPU]: atLeast(0.65),
    [DISK]: atMost(0.35),
    "Runlight: collector's peak memory": atMost(512),
  },
  [`ingest-paced --rate 2000 --step-seconds 4 --paced-spans 70000 --warm-up 15000 ${AGAINST_GO}`]: {
    [CPU]: atLeast(0.51),
  },
  [`ingest-bare-paced --rate 4000 --paced-spans 75000 --warm-up 15000 ${AGAINST_GO}`]: {
    [CPU]: atLeast(0.41),
    [DISK]: atMost(1.6),
  },
};

if (existsSync(TRANSCRIPTS)) await checkGuards(GUARDS);
else console.log(`Skipping: no ${TRANSCRIPTS}. Set TRANSCRIPTS to the runs of tau2-bench.`);
