import { scrub } from "../../sdk/src/privacy/scrub.ts";
import { Attributes } from "../../src/otlp/attributes.ts";
import { blankSpan } from "../../src/otlp/record.ts";
import { PERSONAL_DATA } from "../../src/redaction/personal-data.ts";
import { Redactor } from "../../src/redaction/redactor.ts";
import { redactionSchema } from "../../src/redaction/settings.ts";
import { NEAR_MATCHES, repeatTo } from "../input/near-matches.ts";
import { prose } from "../input/prose.ts";
import { Random } from "../input/random.ts";
import { atMost, type Figure, figure, ratios } from "../measure/figures.ts";
import type { Part } from "./part.ts";

/** Every near-match is tried at the first length. The slowest of each kind is then measured at the other two. */
const [TRIAL, SHORT, LONG] = [8000, 200_000, 2_000_000];

const ALL_RULES = redactionSchema.parse({ personal_data: Object.keys(PERSONAL_DATA) });

/** Each prepares the masking of a text. A new redactor has nothing in its cache. */
const MASKERS: Record<string, (text: string) => () => void> = {
  collector(text) {
    const span = blankSpan(new Attributes(), { name: "", version: "" });
    span.attributes.set("gen_ai.tool.call.result", Buffer.from(text));
    return () => new Redactor(ALL_RULES).redact(span);
  },
  SDK(text) {
    const flat = Buffer.from(text).toString();
    return () => void scrub(flat);
  },
};

function cpuMs(work: () => void): number {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

export const masking: Part = {
  name: "masking",
  title: "Masking: the CPU for 2 MB of near-matches of each rule, against prose",
  async measure({ flags, note }) {
    const ordinary = prose(new Random(flags.seed), LONG);
    const figures: Figure[] = [];
    for (const [masker, prepare] of Object.entries(MASKERS)) {
      const rounds = (text: string) => Array.from({ length: flags.rounds }, () => cpuMs(prepare(text)));
      cpuMs(prepare(ordinary));
      const usual = rounds(ordinary);
      figures.push(figure(`${masker}, prose`, "ms", usual));

      for (const [kind, units] of Object.entries(NEAR_MATCHES)) {
        const trials = units.map((unit) => {
          const text = repeatTo(unit, TRIAL);
          return Math.min(cpuMs(prepare(text)), cpuMs(prepare(text))) / text.length;
        });
        const slowest = units[trials.indexOf(Math.max(...trials))] as string;
        const [short, long] = [rounds(repeatTo(slowest, SHORT)), rounds(repeatTo(slowest, LONG))];
        note(`${masker}, ${kind}: the slowest of ${units.length} is ${JSON.stringify(slowest.slice(0, 40))}`);
        figures.push(
          figure(`${masker}, ${kind}`, "ms", long),
          figure(`${masker}, ${kind} / prose`, "times", ratios(long, usual)),
          figure(`${masker}, ${kind}: ten times the text`, "times", ratios(long, short), atMost(20)),
        );
      }
    }
    return figures;
  },
};
