/** Which faults a seed gives, and how each is injected. */
import { setTimeout as sleep } from "node:timers/promises";
import { groupBy } from "../../src/runs/group-by.ts";
import type { Random } from "../input/random.ts";
import type { Cluster, Member } from "./cluster.ts";

export const FAULT_KINDS = [
  "collector killed",
  "collector paused",
  "collector's disk full",
  "ClickHouse killed",
  "ClickHouse paused",
  "ClickHouse's disk full",
] as const;

type Action = "kill" | "pause" | "fill";
type Range = [leastMs: number, mostMs: number];

export interface Fault {
  /** A collector's index, or the database. */
  target: number | "database";
  action: Action;
  /** From the start of the round. */
  atMs: number;
  forMs: number;
}

export interface InjectedFault {
  kind: (typeof FAULT_KINDS)[number];
  /** Epoch milliseconds. The end is when the process ran again, or the disk had room again. */
  began: number;
  ended: number;
}

/** The longest pauses outlast the exporters' timeout, so that a request is accepted twice. */
const DURATIONS: Record<Action, Range> = { kill: [0, 2000], pause: [200, 5000], fill: [500, 4000] };
/** The database is left alone for longer, because no collector makes progress without it. */
const GAPS = { collector: [2000, 12_000], database: [4000, 16_000] } satisfies Record<string, Range>;

/** Each process and each disk has a series of faults of its own, so faults overlap by chance. */
export function planFaults(collectors: number, ms: number, random: Random): Fault[] {
  const series = (target: Fault["target"], actions: Action[]) => {
    const gap: Range = target === "database" ? GAPS.database : GAPS.collector;
    const faults: Fault[] = [];
    for (let atMs = random.between(0, gap[1]); atMs < ms; ) {
      // The actions take turns, so that a short round has every kind too.
      const action = actions[faults.length % actions.length] as Action;
      const forMs = random.between(...DURATIONS[action]);
      faults.push({ target, action, atMs, forMs });
      atMs += forMs + random.between(...gap);
    }
    return faults;
  };
  const targets = [...Array(collectors).keys(), "database" as const];
  return targets.flatMap((target) => [
    ...series(target, random.shuffled(["kill", "pause"])),
    ...series(target, ["fill"]),
  ]);
}

/** A fault waits until its process has recovered from the one before. It is left out if its disk could not be mounted. */
export async function injectFaults(cluster: Cluster, plan: Fault[]): Promise<InjectedFault[]> {
  const start = Date.now();
  const injected: InjectedFault[] = [];
  const injectInTurn = async (series: Fault[]) => {
    for (const fault of series) {
      const member = (fault.target === "database" ? cluster.database : cluster.collectors[fault.target]) as Member;
      if (fault.action === "fill" && !member.disk) return;
      await sleep(Math.max(0, start + fault.atMs - Date.now()));
      const began = Date.now();
      await inject(member, fault);
      injected.push({ kind: kindOf(fault), began, ended: Date.now() });
    }
  };
  const allSeries = groupBy(plan, ({ target, action }) => `${target} ${action === "fill"}`);
  // Every series must end before the cluster is stopped, or a late restart would leave a process behind.
  const results = await Promise.allSettled([...allSeries.values()].map(injectInTurn));
  for (const result of results) if (result.status === "rejected") throw result.reason;
  return injected;
}

export const overlapsAnother = (fault: InjectedFault, all: InjectedFault[]): boolean =>
  all.some((other) => other !== fault && other.began < fault.ended && fault.began < other.ended);

function inject(member: Member, { action, forMs }: Fault): Promise<void> | undefined {
  if (action === "fill") return member.disk?.fillFor(forMs);
  return action === "kill" ? member.killFor(forMs) : member.pauseFor(forMs);
}

function kindOf({ target, action }: Fault): InjectedFault["kind"] {
  const subject = target === "database" ? "ClickHouse" : "collector";
  return `${subject}${({ kill: " killed", pause: " paused", fill: "'s disk full" } as const)[action]}`;
}
