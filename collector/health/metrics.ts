import { Gauge } from "prom-client";
import type { Metrics } from "../runtime/metrics.ts";
import { CAUSES } from "./conditions.ts";
import type { Health } from "./health.ts";

/** A disk that cannot be read has no series, because a 0 would mean that it is full. */
export function addHealthMetrics({ registry }: Metrics, health: Health, { disks = true } = {}): void {
  const registers = [registry];
  new Gauge({
    name: "runlight_condition",
    help: "1 while the collector has this condition, and otherwise 0",
    labelNames: ["cause", "kind"],
    registers,
    collect() {
      for (const [cause, { kind }] of Object.entries(CAUSES))
        this.set({ cause, kind }, Number(health.conditions.some((each) => each.cause === cause)));
    },
  });
  if (!disks) return;
  const diskGauge = (name: string, help: string, field: "freeBytes" | "sizeBytes") =>
    new Gauge({
      name: `runlight_disk_${name}`,
      help,
      labelNames: ["owner", "disk"],
      registers,
      collect() {
        this.reset();
        for (const [owner, disks] of Object.entries(health.disks))
          for (const disk of disks) this.set({ owner, disk: disk.name }, disk[field]);
      },
    });
  diskGauge("free_bytes", "Free bytes on the disk of the data folder, or on a disk of ClickHouse", "freeBytes");
  diskGauge("size_bytes", "The size of that disk", "sizeBytes");
}
