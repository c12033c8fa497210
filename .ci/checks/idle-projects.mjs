// This benchmark mostly waits, and measures both of its sides at once, so it can run beside other work.
import { atMost, checkGuards } from "./guards.mjs";

await checkGuards({
  projects: { "resident memory: 20 over 1": atMost(1.33), "idle CPU: 20 over 1": atMost(1.5) },
});
