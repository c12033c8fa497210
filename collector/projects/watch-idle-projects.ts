import { DEFAULT_PROJECT } from "../../src/input/project.ts";
import { runTableSizes } from "../../src/store/project-databases.ts";
import { defaultProject, type Installation } from "../installation.ts";
import { repeat } from "../runtime/repeat.ts";
import { IdleWatcher } from "./idle-watcher.ts";

/** With a lease of 4 renewals, another collector still takes over a project's alerts within 15 intervals or 3 minutes. */
const MAX_INTERVAL_MS = 30_000;
const ALERT_INTERVALS = 2;

/** Starts the `IdleWatcher` over every project but `default`, which never rests. Returns a way to stop it. */
export function watchIdleProjects(installation: Installation): () => Promise<void> {
  const stopping = new AbortController();
  const { storage } = defaultProject(installation);
  const others = [...installation.projects.values()].filter(({ project }) => project !== DEFAULT_PROJECT);
  const watcher = new IdleWatcher(
    others.map(({ storage, activity, pipeline }) => ({
      database: storage.databaseName,
      activity,
      releaseMemory: () => pipeline.releaseMemory(),
    })),
    async (databases) => runTableSizes(await storage.database(), databases, await storage.layout()),
  );
  const everyMs = Math.min(MAX_INTERVAL_MS, ...others.map(({ config }) => ALERT_INTERVALS * config.alerting.interval));
  if (others.length > 0)
    void repeat("watching idle projects", everyMs, () => watcher.look(), stopping.signal, installation.log);
  return async () => stopping.abort();
}
