/** Scripts a judge for `startProvider`. */

/** The lines of the run in a request. */
export const runIn = ({ prompt }) =>
  prompt
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** Answers yes to each question whose phrase is in the run, and quotes the phrase. `invented` labels quote nothing real. */
export function answerWith(asked, phrases, invented = []) {
  const answers = asked.body.response_format.json_schema.schema.required.map((label) => {
    const line = runIn(asked).find(({ step, text }) => step && phrases[label] && text.includes(phrases[label]));
    const quote = invented.includes(label) ? "words that nobody said" : phrases[label];
    const no = { reason: "Nothing shows it.", yes: false, step: null, quote: null };
    return [label, line ? { reason: `The run says "${quote}".`, yes: true, step: line.step, quote } : no];
  });
  return {
    text: JSON.stringify(Object.fromEntries(answers)),
    usage: { input: 1000, cached: 0, output: 100, reasoning: 0 },
  };
}
