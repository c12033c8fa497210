/** Validates the model's answer. Nothing in it is trusted, because the run's text may have written it. */
import { excerpt } from "../detectors/text/quote.ts";
import { parseJson } from "../otlp/attributes.ts";
import type { Judgement } from "../runs/run.ts";
import { type Prompt, replySchema } from "./prompt.ts";

export interface Answer {
  judgements: Judgement[];
  /** How many questions were answered with yes, but without a step of the run and a quotation from it. */
  dropped: number;
}

/** A shorter quotation, such as "the", is in almost any step. It counts only if it is a whole text. */
const MIN_QUOTE = 8;
const MAX_STORED_TEXT = 400;

/** Returns `undefined` unless the text is an answer to exactly the prompt's questions. */
export function readAnswer(text: string, { questions, visible, stepIds, model }: Prompt): Answer | undefined {
  // A server that ignores `response_format` lets the model put its JSON into a Markdown code block.
  const json = text.trim().replace(/^```(?:json)?|```$/g, "");
  const reply = replySchema(questions).safeParse(parseJson(json)).data;
  if (!reply) return undefined;

  const answer: Answer = { judgements: [], dropped: 0 };
  for (const { label, severity, ask, isOwn } of questions) {
    const { yes, step: cited, quote, reason = "" } = reply[label] ?? {};
    if (!yes) continue;
    const step = cited && quote && stepIds[cited - 1] !== undefined ? stepWith(quote, cited, visible) : undefined;
    if (!step || !quote) {
      answer.dropped++;
      continue;
    }
    answer.judgements.push({
      label,
      severity,
      stepId: stepIds[step - 1] ?? "",
      quote: excerpt(oneLine(quote), MAX_STORED_TEXT),
      reason: excerpt(reason, MAX_STORED_TEXT).toWellFormed(),
      question: isOwn ? ask : "",
      model,
    });
  }
  return answer;
}

/** Models miscount steps, so a quotation that is not in the cited step belongs to the nearest one that has it. */
const stepWith = (quote: string, cited: number, visible: Prompt["visible"]): number | undefined =>
  [...visible]
    .sort(([a], [b]) => Math.abs(a - cited) - Math.abs(b - cited) || a - b)
    .find(([, texts]) => isQuotation(quote, texts))?.[0];

const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim().toWellFormed();

function isQuotation(quote: string, texts: string[]): boolean {
  const wanted = oneLine(quote);
  return texts
    .map(oneLine)
    .some((text) => (wanted.length < MIN_QUOTE ? wanted !== "" && text === wanted : text.includes(wanted)));
}
