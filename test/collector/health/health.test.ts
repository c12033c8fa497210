import { parseError } from "@clickhouse/client";
import { afterEach, describe, expect, it, vi } from "vitest";
import { condition } from "../../../collector/health/conditions.ts";
import { diagnose } from "../../../collector/health/diagnose.ts";
import { clickHouseDiskCondition, dataDiskCondition } from "../../../collector/health/disks.ts";
import { Health } from "../../../collector/health/health.ts";
import { UnavailableError } from "../../../src/store/clickhouse-errors.ts";

const GIB = 2 ** 30;
const disk = (freeGib, sizeGib, name = "default") => ({ name, freeBytes: freeGib * GIB, sizeBytes: sizeGib * GIB });

describe("a disk", () => {
  it.each([
    [4, 1],
    [10, 2],
    [100, 10],
    [4000, 20],
  ])("of %d GiB is low under %d GiB", (size, limit) => {
    expect(dataDiskCondition(disk(limit, size), false)).toBeUndefined();
    expect(dataDiskCondition(disk(limit - 0.01, size), false).cause).toBe("data_disk_low");
  });

  it("stays low until it is well above the limit", () => {
    expect([11, 12].map((free) => dataDiskCondition(disk(free, 100), true)?.cause)).toEqual([
      "data_disk_low",
      undefined,
    ]);
  });

  it("of ClickHouse is full only if there is no other to write to", () => {
    expect(clickHouseDiskCondition([disk(0, 100)], false).cause).toBe("clickhouse_disk_full");
    expect(clickHouseDiskCondition([disk(5, 100, "a"), disk(0, 100, "b"), disk(50, 100, "c")], false)).toMatchObject({
      cause: "clickhouse_disk_low",
      message: "ClickHouse's disk `b` has only 0 MiB of 100 GiB free. Of its other disks, 1 is low too.",
    });
  });
});

describe("a diagnosis", () => {
  const serverError = (code, text, type) =>
    parseError(`Code: ${code}. DB::Exception: ${text}. (${type}) (version 26.7)`);

  it.each([
    ["read_only_replica", "refusal", serverError(242, "Table is in readonly mode: secret", "TABLE_IS_READ_ONLY")],
    ["clickhouse_disk_full", "refusal", serverError(75, "Cannot write to secret: errno: 28", "CANNOT_WRITE_TO_FILE")],
    ["overloaded", "outage", serverError(241, "(total) memory limit exceeded: secret", "MEMORY_LIMIT_EXCEEDED")],
    ["cluster_unavailable", "outage", serverError(999, "Session expired: secret", "KEEPER_EXCEPTION")],
    ["clickhouse_error", "refusal", serverError(395, "The value (AKIA0SECRET77) is wrong", "VALUE_IS_NON_ZERO")],
    ["wrong_address", "refusal", new UnavailableError("Port 9000 is for clickhouse-client program. secret")],
    ["wrong_address", "refusal", new UnavailableError("self-signed certificate of secret")],
    ["unreachable", "outage", new UnavailableError("<html>502 Bad Gateway for secret</html>")],
    ["data_folder_failed", "refusal", Object.assign(new Error("secret"), { code: "EACCES", syscall: "open" })],
    ["collector_error", "refusal", new TypeError("secret is not a function")],
  ])("finds %s (%s), and quotes nothing", (cause, kind, error) => {
    const found = diagnose(error, false);
    expect(found).toMatchObject({ cause, kind });
    expect(JSON.stringify(found)).not.toMatch(/secret/i);
  });
});

describe("the collector's health", () => {
  afterEach(() => vi.useRealTimers());
  function healthWithLog() {
    const lines = [];
    const at = (level) => (fields) => lines.push(`${level} ${fields.cause}`);
    return { lines, health: new Health({ error: at("error"), warn: at("warn"), info: at("info") }) };
  }
  const outage = condition("unreachable", "It is down.");

  it("keeps a cause, and its start, until every source has recovered", () => {
    const { health } = healthWithLog();
    vi.setSystemTime(1000);
    health.report("writer", outage);
    vi.setSystemTime(2000);
    health.report("check", outage);
    health.report("writer", undefined);
    expect(health.conditions).toMatchObject([{ cause: "unreachable", since: 1000 }]);
    health.report("check", undefined);
    expect(health.conditions).toEqual([]);
  });

  it("does not say that nothing is stored when only the large traces fail", async () => {
    const { health } = healthWithLog();
    const fail = () => Promise.reject(parseError("Code: 241. DB::Exception: Over the limit. (MEMORY_LIMIT_EXCEEDED)"));
    await expect(health.watch("analysing large traces", false, fail)).rejects.toThrow("Over the limit");
    expect(health.conditions).toMatchObject([{ cause: "analysis_failing", kind: "warning" }]);
    await expect(health.watch("writing", true, fail)).rejects.toThrow("Over the limit");
    expect(health.blocking).toMatchObject([{ cause: "overloaded", kind: "outage" }]);
  });

  it("logs a cause that comes and goes once a minute, and one that stays every ten minutes", () => {
    const { health, lines } = healthWithLog();
    for (let second = 0; second < 120; second++) {
      vi.setSystemTime(second * 1000);
      health.report("writer", second % 2 === 0 ? outage : undefined);
    }
    expect(lines.splice(0)).toEqual(["warn unreachable", "info unreachable", "warn unreachable", "info unreachable"]);
    for (let minute = 2; minute < 21; minute++) {
      vi.setSystemTime(minute * 60_000);
      health.report("writer", condition("read_only", "It is read-only."));
    }
    expect(lines).toEqual(["error read_only", "error read_only"]);
  });

  it("warns a caller of the worst condition that costs data, in text that a header can hold", () => {
    const { health } = healthWithLog();
    health.report("disk", condition("data_disk_low", "It is low."));
    expect(health.dataWarning).toBeUndefined();
    health.report("writer", outage);
    health.report("check", condition("clickhouse_disk_full", "The disk 磁\r\n is full.", "Free it."));
    expect(health.dataWarning).toBe(
      "New runs are not being stored, and this needs a person. The disk ??? is full. Free it.",
    );
  });
});
