import { type Format, halves, type Reply } from "./script.ts";

const summaryOf = ({ id, model, calls, usage }: Reply) => ({
  ...{ id, model, object: "interaction", status: calls.length > 0 ? "requires_action" : "completed" },
  usage: {
    total_input_tokens: usage.input,
    total_cached_tokens: usage.cached,
    total_output_tokens: usage.output - usage.reasoning,
    total_thought_tokens: usage.reasoning,
    total_tokens: usage.input + usage.output,
  },
});

function stepsOf({ pieces, calls }: Reply) {
  const texts = pieces.map((text) => ({ type: "text", text }));
  const answer = {
    whole: { type: "model_output", content: [{ type: "text", text: pieces.join("") }] },
    empty: { type: "model_output" },
    deltas: texts,
  };
  const requests = calls.map(({ id, name, args, json }) => ({
    whole: { type: "function_call", id, name, arguments: args },
    empty: { type: "function_call", id, name, arguments: {} },
    deltas: halves(json).map((piece) => ({ type: "arguments_delta", arguments: piece })),
  }));
  return [...(pieces.length > 0 ? [answer] : []), ...requests];
}

export const interactions: Format = {
  api: "interactions",
  path: /\/interactions/,
  opening: 3,
  frame: (event) => `event: ${(event as { event_type: string }).event_type}\ndata: ${JSON.stringify(event)}\n\n`,
  whole: (reply) => ({ ...summaryOf(reply), steps: stepsOf(reply).map(({ whole }) => whole) }),

  events: (reply) => [
    { event_type: "interaction.created", interaction: { id: reply.id, model: reply.model, status: "in_progress" } },
    ...stepsOf(reply).flatMap(({ empty, deltas }, index) => [
      { event_type: "step.start", index, step: empty },
      ...deltas.map((delta) => ({ event_type: "step.delta", index, delta })),
      { event_type: "step.stop", index },
    ]),
    { event_type: "interaction.completed", interaction: summaryOf(reply) },
  ],
};
