/** Builds the Go collector ahead of a benchmark, which would otherwise spend its first minutes on that. */
import { goCollector } from "./systems/go-collector.ts";
import { DEFAULT_CACHE } from "./systems/install.ts";

await goCollector(DEFAULT_CACHE);
