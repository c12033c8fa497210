import { statfs } from "node:fs/promises";
import type { DiskSpace } from "../../src/store/health.ts";
import { type Condition, condition } from "./conditions.ts";

const MIB = 2 ** 20;
const GIB = 2 ** 30;
/** ClickHouse reserves at least this much for each new part, and refuses the insert if it cannot. */
const MIN_PART_BYTES = MIB;
/** A warning ends only this far above the level at which it began, because merges make the free space swing. */
const RECOVERY_FACTOR = 1.2;

/**
 * The free space below which a disk is low: a tenth of it, but between 2 and 20 GiB. A tenth of a small disk is gone in
 * minutes, and a tenth of a large one lasts for months. A disk under 8 GiB is low at a quarter, or it always would be.
 */
export const lowSpaceBytes = (sizeBytes: number): number =>
  Math.min(Math.max(sizeBytes / 10, 2 * GIB), 20 * GIB, sizeBytes / 4);

/** Undefined if the file system reports no size, as some network file systems do. */
export async function diskOf(folder: string): Promise<DiskSpace | undefined> {
  const { bsize, blocks, bavail } = await statfs(folder);
  return blocks > 0 ? { name: "data", freeBytes: bavail * bsize, sizeBytes: blocks * bsize } : undefined;
}

export function dataDiskCondition(disk: DiskSpace | undefined, wasLow: boolean): Condition | undefined {
  if (!disk || !isLow(disk, wasLow)) return undefined;
  return condition("data_disk_low", `The disk of the collector's data folder has ${spaceOf(disk)}.`);
}

/** Names the disk with the least free space among those that are low. */
export function clickHouseDiskCondition(disks: DiskSpace[], wasLow: boolean): Condition | undefined {
  const [worst, ...others] = disks.filter((disk) => isLow(disk, wasLow)).sort((a, b) => a.freeBytes - b.freeBytes);
  if (!worst) return undefined;
  const more =
    others.length > 0 ? ` Of its other disks, ${others.length} ${others.length > 1 ? "are" : "is"} low too.` : "";
  // With several disks, ClickHouse may write to another one. If it does not, the failed insert says so.
  if (disks.length === 1 && worst.freeBytes < MIN_PART_BYTES)
    return condition("clickhouse_disk_full", `ClickHouse's disk \`${worst.name}\` is full, with ${spaceOf(worst)}.`);
  return condition("clickhouse_disk_low", `ClickHouse's disk \`${worst.name}\` has ${spaceOf(worst)}.${more}`);
}

const isLow = ({ freeBytes, sizeBytes }: DiskSpace, wasLow: boolean): boolean =>
  freeBytes < lowSpaceBytes(sizeBytes) * (wasLow ? RECOVERY_FACTOR : 1);

const spaceOf = ({ freeBytes, sizeBytes }: DiskSpace): string =>
  `only ${formatBytes(freeBytes)} of ${formatBytes(sizeBytes)} free`;

function formatBytes(bytes: number): string {
  const [unit, name] = bytes < GIB ? [MIB, "MiB"] : [GIB, "GiB"];
  return `${(bytes / unit).toLocaleString("en", { maximumFractionDigits: 1 })} ${name}`;
}
