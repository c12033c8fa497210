/** The config file's `judge`. Durations are parsed to milliseconds. No message here may quote the URL or the key. */
import { z } from "zod";
import { labelEntry } from "../detectors/catalogue.ts";
import { durationSchema } from "../input/duration.ts";
import { judgeLabel } from "./labels.ts";
import { LABEL_NAME, SEVERITIES } from "./record.ts";

const MAX_QUESTIONS = 20;

export const labelNameSchema = z
  .string()
  .regex(LABEL_NAME, "a label is lower case with underscores, such as promised_refund");
export const askSchema = z.string().trim().min(1, "expected a question, and this is empty").max(2000);
const agents = z.array(z.string().min(1)).min(1).optional();

const questionSchema = z.preprocess(
  (value) => (typeof value === "string" ? { ask: value } : typeof value === "boolean" ? { enabled: value } : value),
  z.strictObject({
    /** Without it, the question is the built-in one of the same name. */
    ask: askSchema.optional(),
    severity: z.enum(SEVERITIES).default("error"),
    agents,
    enabled: z.boolean().default(true),
  }),
);

const questionsSchema = z.record(z.string(), questionSchema).superRefine((questions, context) => {
  const entries = Object.entries(questions);
  if (entries.length > MAX_QUESTIONS) context.addIssue(`expected at most ${MAX_QUESTIONS} questions`);
  for (const [label, { ask }] of entries) {
    const refuse = (message = "") => context.addIssue({ code: "custom", path: [label], message });
    const { error } = labelNameSchema.safeParse(label);
    if (error) refuse(error.issues[0]?.message);
    else if (labelEntry(label)) refuse("is the label of a rule; choose another name");
    else if (ask === undefined && !judgeLabel(label)) refuse("is not a built-in question, so it needs its wording");
  }
});

export const judgeSchema = z.strictObject({
  url: z
    .url({ protocol: /^https?$/, error: "expected an http or https URL, such as https://api.openai.com/v1" })
    .refine((url) => !/^https?:\/\/[^/?#]*@/i.test(url), "give the key as api_key, and not in the URL"),
  model: z.string().trim().min(1).max(200),
  api_key: z
    .string()
    .trim()
    .regex(/^[ -~]*$/, "a key may hold only printable ASCII characters")
    .optional(),
  sample: z.number().min(0).max(1).default(0.02),
  daily_budget_usd: z.number().positive().default(5),
  agents,
  questions: questionsSchema.default({}),
  max_characters: z.int().min(2000).max(1_000_000).default(48_000),
  max_output_tokens: z.int().min(16).max(100_000).default(4000),
  temperature: z.number().min(0).max(2).optional(),
  reasoning_effort: z.string().min(1).max(20).optional(),
  // Node's `fetch` gives up on a reply after five minutes.
  timeout: durationSchema("1s", "5m").default(120_000),
  interval: durationSchema("1s", "5m").default(30_000),
});

export type JudgeSettings = z.infer<typeof judgeSchema>;
