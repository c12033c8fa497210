/** Scores a judge on the public sets. It calls the model directly, and needs no collector. */
import { estimateOf, tryAll } from "../../cli/judge/batch.ts";
import { estimateLine, scoreLines, totalLines } from "../../cli/judge/output.ts";
import type { JudgeTry } from "../../collector/api/schemas/judge.ts";
import { loadConfig } from "../../collector/config.ts";
import { ask } from "../../collector/judge/ask.ts";
import { tryReply } from "../../collector/judge/try-reply.ts";
import { JudgeCosts } from "../../src/judge/cost.ts";
import { buildPrompt, type Prompt } from "../../src/judge/prompt.ts";
import { questionsFor } from "../../src/judge/questions.ts";
import { casesOf, isScorable, knownRunSchema, score, type TestCase } from "../../src/judge/scores.ts";
import { runOfTranscript } from "../../src/judge/transcript-run.ts";
import { Prices } from "../../src/pricing/prices.ts";
import { Redactor } from "../../src/redaction/redactor.ts";
import { shortHash } from "../../src/runs/hash.ts";
import { readSet } from "./public-runs.ts";

export interface JudgeBench {
  folder: string;
  /** A config file with the section `judge`. */
  config: string;
  runsPerSet: number;
  /** Without it, only the estimate is printed. */
  yes: boolean;
}

type Call = { test: TestCase; prompt: Prompt };

/** The sets whose runs fail by their reasoning, and have a known outcome or a known first mistake. */
const SETS = [
  "tau-airline",
  "tau-retail",
  "tau2",
  "whowhen",
  "claudecode",
  "miniswe",
  "livemcp",
  "medagent",
  "webshop",
];
const CONCURRENCY = 4;

export async function scoreJudge({ folder, config, runsPerSet, yes }: JudgeBench): Promise<void> {
  const { judge: settings, prices: ownPrices, redaction } = await loadConfig(config, { notifies: true });
  if (!settings) throw new Error(`${config} has no section judge`);
  const [prices, redactor] = [new Prices(ownPrices), new Redactor(redaction)];
  const costs = new JudgeCosts(settings, prices);

  const callsIn = (set: string): Call[] =>
    readSet(folder, set)
      .sort((a, b) => shortHash(a.id, 8).localeCompare(shortHash(b.id, 8)))
      .slice(0, runsPerSet)
      .flatMap(({ id, model, tools, messages, truth }) =>
        casesOf(knownRunSchema.parse({ id, agent: "agent", model, tools, messages, truth })),
      )
      .flatMap((test) => {
        const run = runOfTranscript(test.transcript, redactor, prices);
        const questions = questionsFor(settings, { agent: "agent", isUnexplained: test.failed });
        const asked = questions.map(({ label }) => label);
        return run && isScorable(test, asked) ? { test, prompt: buildPrompt(run, questions, settings) } : [];
      });
  const sets = SETS.map((set) => ({ set, calls: callsIn(set) }));
  const estimated = ({ prompt }: Call) => tryReply(prompt, costs.estimate(prompt, Date.now()));
  console.log(estimateLine(estimateOf(sets.flatMap(({ calls }) => calls.map(estimated))), settings.model));
  if (!yes) return console.log("Nothing was sent to the model. Add --yes to go on.");

  let chargedUsd = 0;
  async function send(call: Call): Promise<JudgeTry> {
    const { estimate } = estimated(call);
    if (!settings || chargedUsd + estimate.max_usd > settings.daily_budget_usd)
      return { ...estimated(call), outcome: "over_budget", error: "daily_budget_usd does not cover the next call" };
    chargedUsd += estimate.max_usd;
    const result = await ask(call.prompt, settings, costs);
    chargedUsd += result.chargedUsd - estimate.max_usd;
    return tryReply(call.prompt, estimate, result);
  }

  for (const { set, calls } of sets) {
    const { tried, stopped } = await tryAll(calls, send, CONCURRENCY);
    const scores = score(tried.map(({ item, reply }) => ({ test: item.test, ...reply })));
    console.log([`\n## ${set}\n`, ...scoreLines(scores), ...totalLines(tried.map(({ reply }) => reply))].join("\n"));
    if (!stopped) continue;
    console.error(`Stopped after ${tried.length} of this set's ${calls.length} calls: ${stopped}.`);
    process.exitCode = 1;
    return;
  }
}
