import { randomUUID } from "node:crypto";
import type { Logger } from "pino";
import { type FileConfig, loadConfig } from "../../collector/config.ts";
import { serve } from "../../collector/serve.ts";
import type { Settings } from "../../collector/settings.ts";
import { errorMessage } from "../../src/input/errors.ts";
import { LiveAgents } from "./live/live-agents.ts";
import { recordReviews } from "./reviews.ts";
import { Simulation } from "./simulation.ts";
import { recordTriage } from "./triage.ts";

interface DemoOptions {
  log: Logger;
  stop: AbortSignal;
  /** Called once the simulated day's runs are labelled. */
  onReady(url: string, runs: number): void;
}

async function demoConfig(): Promise<FileConfig> {
  const defaults = await loadConfig(undefined);
  return {
    ...defaults,
    objectives: { ...defaults.objectives, success: 0.98, latency_seconds: 30, environments: ["production"] },
    people: { hourly_rate_usd: 45 },
  };
}

/** Starts a collector, sends it the simulated day, and keeps producing runs until `stop` is aborted. */
export async function runDemo(settings: Settings, { log, stop, onReady }: DemoOptions): Promise<void> {
  const key = randomUUID();
  const hasKeys = Object.values(settings.keys).flat().length > 0;
  const keys = hasKeys ? { ...settings.keys, ingest: [...settings.keys.ingest, { key }] } : settings.keys;
  const service = await serve({ ...settings, keys, simulated: true }, await demoConfig(), log);
  let liveAgents: LiveAgents | undefined;
  try {
    const simulation = new Simulation(service.pipeline);
    const runs = await simulation.sendHistory(stop);
    if (stop.aborted) return;
    await recordTriage(service.storage, Date.now());
    await recordReviews(service);
    service.alerting.start();
    onReady(service.url, runs);
    liveAgents = new LiveAgents(service.url, key, (error) => log.error(`a live agent stopped: ${errorMessage(error)}`));
    await simulation.runInRealTime(liveAgents.start.bind(liveAgents), stop);
  } finally {
    await liveAgents?.stop();
    await service.stop();
  }
}
