/**
 * Unlike a ClickHouse server, the embedded engine ignores a failed write to a file, and only counts it. If the disk
 * fills during an insert or a merge, it commits a part whose files are cut short, and reports success. Two things make
 * that safe: an insert is done only if the count is still zero after it, and the engine is restarted once the count is
 * not. At its start, it detaches broken parts and brings back the parts that they were merged from.
 */

/** The engine sends this name with every reply. */
export const EMBEDDED_DISPLAY_NAME = "runlight-embedded";

/** A restart resets the count. The engine stays down for this long, so that its uptime shows whether that happened. */
export const RESTART_DELAY_SECONDS = 1;

/** The parts of a merge must outlive the check that finds its result broken. */
export const OLD_PARTS_SECONDS = 60;
export const CHECK_INTERVAL_SECONDS = 5;

export const FAILED_WRITES_QUERY = `
  SELECT toUInt32(sum(value)) AS failedWrites, uptime() AS uptimeSeconds
  FROM system.events
  WHERE event = 'WriteBufferFromFileDescriptorWriteFailed'`;

export interface FailedWrites {
  failedWrites: number;
  /** Rounded down. */
  uptimeSeconds: number;
}

/** Whether a statement that was answered `secondsAgo` reached the disk whole. */
export const isWriteIntact = ({ failedWrites, uptimeSeconds }: FailedWrites, secondsAgo: number): boolean =>
  failedWrites === 0 && uptimeSeconds + RESTART_DELAY_SECONDS > secondsAgo;
