import type { Flags } from "../flags.ts";
import { Random } from "../input/random.ts";
import { figure } from "../measure/figures.ts";
import { withCluster } from "../soak/cluster.ts";
import { exportAll } from "../soak/exporter.ts";
import { FAULT_KINDS, type InjectedFault, injectFaults, overlapsAnother, planFaults } from "../soak/faults.ts";
import { awaitRecovery, type Recovery } from "../soak/recovery.ts";
import { planTraffic, type Traffic } from "../soak/traffic.ts";
import type { Part } from "./part.ts";

/** A large trace can wait a minute for its turn. This is still shorter than the quiet period, whose sweep repairs runs. */
const RECOVERY_TIMEOUT_MS = 120_000;

interface Round extends Recovery {
  traffic: Traffic;
  faults: InjectedFault[];
  failedTries: number;
  mountFailure?: string;
}

export const soak: Part = {
  name: "soak",
  title: "Kills, pauses and full disks, over several collectors and their ClickHouse",
  async measure({ flags, note, fail }) {
    const rounds: Round[] = [];
    for (let seed = flags.seed; seed < flags.seed + flags.rounds; seed++) {
      const round = await runRound(seed, flags).catch((error: Error) => fail(`seed ${seed}: ${error.message}`));
      if (!round) continue;
      const { traffic, faults, failedTries, failures, mountFailure } = round;
      const sent = `${traffic.runs.length} runs of ${traffic.spans} spans in ${traffic.requests.length} requests`;
      note(`seed ${seed}: ${faults.length} faults, ${sent}, ${failedTries} retries`);
      if (mountFailure) note(`seed ${seed}: full disks were left out, as no tmpfs can be mounted (${mountFailure})`);
      for (const failure of failures) fail(`seed ${seed}: ${failure}`);
      rounds.push(round);
    }

    const survived = rounds.flatMap(({ faults, failures }) => (failures.length === 0 ? faults : []));
    const count = (holds: (fault: InjectedFault) => boolean) => [survived.filter(holds).length];
    const total = (of: (round: Round) => unknown[]) => [rounds.flatMap(of).length];
    return [
      figure("faults survived", "faults", [survived.length]),
      ...FAULT_KINDS.map((name) =>
        figure(
          name,
          "faults",
          count(({ kind }) => kind === name),
        ),
      ),
      figure(
        "overlapping another",
        "faults",
        count((fault) => overlapsAnother(fault, survived)),
      ),
      figure(
        "runs acknowledged",
        "runs",
        total(({ traffic }) => traffic.runs),
      ),
      ...(["lost", "doubled", "wrong"] as const).map((kind) =>
        figure(
          `runs ${kind}`,
          "runs",
          total(({ audit }) => audit[kind]),
        ),
      ),
      figure(
        "from the last fault until all was right",
        "s",
        rounds.map(({ seconds }) => seconds),
      ),
    ];
  },
};

function runRound(seed: number, { collectors, soakSeconds, nodeFlags }: Flags): Promise<Round> {
  const random = new Random(seed);
  const plan = planFaults(collectors, soakSeconds * 1000, random);
  const traffic = planTraffic(soakSeconds * 1000, random);
  return withCluster(collectors, nodeFlags, async (cluster) => {
    const urls = cluster.collectors.map(({ url }) => url);
    const [injecting, exporting] = [injectFaults(cluster, plan), exportAll(urls, traffic.requests)] as const;
    await Promise.allSettled([injecting, exporting]);
    const [faults, failedTries] = [await injecting, await exporting];
    const recovery = await awaitRecovery(cluster, traffic, RECOVERY_TIMEOUT_MS);
    return { ...recovery, traffic, faults, failedTries, mountFailure: cluster.mountFailure };
  });
}
