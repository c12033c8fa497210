import { readFileSync } from "node:fs";
import { execute } from "../systems/install.ts";

/**
 * Keeps this process and these others on one core during `work`. Across cores, every request and event wakes a sleeping
 * one, which on a virtual machine can cost more than the call, by an amount that depends on what else is running.
 */
export async function onOneCore<Result>(others: number[], work: () => Promise<Result>): Promise<Result> {
  const allowed = /^Cpus_allowed_list:\s*(\S+)/m.exec(readFileSync("/proc/self/status", "utf8"))?.[1] ?? "0";
  const moveTo = (cores: string) =>
    Promise.all([process.pid, ...others].map((pid) => execute("taskset", ["-a", "-c", "-p", cores, String(pid)])));
  await moveTo(String(Number.parseInt(allowed, 10)));
  try {
    return await work();
  } finally {
    // A process that has crashed cannot be moved, and `work` has the better error.
    await moveTo(allowed).catch(() => {});
  }
}
