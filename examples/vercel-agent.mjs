import "runlight/register";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, tool } from "ai";
import { route, run } from "runlight/sdk";
import { z } from "zod";

const ORDERS = { "A-17": { status: "shipped", arrives: "Friday" } };
const tools = {
  get_order: tool({
    description: "Looks up an order by its id",
    inputSchema: z.object({ orderId: z.string() }),
    execute: ({ orderId }) => ORDERS[orderId] ?? { error: "no such order" },
  }),
};

const models = [process.env.MODEL ?? "gpt-4o", "gpt-4o-mini"].map((name) => openai.chat(name));

// A fallback starts the agent again, which is safe here because its only tool reads.
const { text } = await run({ agent: "order-desk", limits: { steps: 8, costUsd: 0.05 }, enforce: true }, ({ signal }) =>
  route(models, (model) =>
    generateText({
      model,
      tools,
      prompt: "Where is order A-17?",
      stopWhen: stepCountIs(10),
      maxRetries: 0,
      abortSignal: signal,
    }),
  ),
);
console.log(text);
