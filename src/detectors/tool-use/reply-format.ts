/** Finds a reply that breaks the format in which a harness without tool calling takes its commands. */
import type { Message } from "../../runs/message.ts";
import { parseJson } from "../text/json.ts";
import { anyOf } from "../text/matching.ts";

/** What a framework tells the model, or throws, when it could not read the reply. */
const PARSER_ERROR = anyOf(
  "could not parse (?:the )?(?:LLM output|response|your)|OutputParser(?:Exception|Error)",
  "invalid format: (?:missing|I )",
  "invalid or incomplete response|AgentParsingError|error in code parsing|(?:AI_)?NoObjectGeneratedError",
);
const UNIT = "(?:actions?|commands?|(?:code|bash|json) blocks?|(?:tool|function) calls?|(?:bash|python|sql) code)";
const YOUR_REPLY = "your (?:last |previous )?(?:\\S{1,20} )?(?:response|reply|output|message|action)";
/** What a harness sends in the user's place. A person who dislikes an answer does not speak of actions and parsing. */
const FORMAT_COMPLAINT = anyOf(
  `(?:(?:provide|include|contain|use|issue) exactly|expected (?:exactly|only)) (?:one|1|a single) (?:\\w{1,12} )?${UNIT}`,
  `only (?:one|1|a single) (?:\\w{1,12} )?${UNIT} (?:per|in each|in your) (?:reply|response|message|turn)`,
  `(?:found|got) (?:no|multiple|\\d{1,3}) ${UNIT}|(?:no|multiple) (?:valid )?${UNIT} (?:was |were )?(?:found|detected)`,
  `${YOUR_REPLY} (?:did|does)(?: not|n't) (?:contain|include) (?:an? |any )?(?:valid )?${UNIT}`,
  `${YOUR_REPLY} (?:(?:was|is) not (?:formatted correctly|valid json)|could(?: not|n't) be parsed|had parsing errors)`,
  "(?:failed|unable) to parse (?:your |the )?(?:response|reply|action)|you did not use a tool|^format ?error(?= ?:)",
);
/** A person who pastes such an error from their own program leads up to it with words like these. */
const PERSON_REPORTS = anyOf("my|our|why|how|it (?:says|prints|throws)|(?:I|we) (?:get|see|ran|tried|keep)|getting");

export const isParserError = (text: string): boolean => PARSER_ERROR.test(text.slice(0, 100));

/** Whether the message that follows a reply refuses it for its format. */
export function refusesFormat({ role, text }: Message): boolean {
  const complaint =
    PARSER_ERROR.exec(text.slice(0, 100)) ?? (role === "user" ? FORMAT_COMPLAINT.exec(text.slice(0, 200)) : null);
  return complaint !== null && !PERSON_REPORTS.test(text.slice(0, complaint.index));
}

const CLOSING_COMMAND = /\b(finish|final(?:_answer)?|answer|submit|done|stop)( ?[([])/i;
const MAX_PROMPT_LENGTH = 20_000;

/**
 * Checks a closing command, such as `FINISH([…])`, against the example that the prompt gives on a line of its own.
 * Returns what is wrong with it.
 */
export function closingCommandFault(reply: string, prompt: Message[]): string | undefined {
  const used = CLOSING_COMMAND.exec(reply);
  if (!used) return undefined;
  const [, name = "", bracket = ""] = used;
  for (const { role, text } of prompt) {
    if (role !== "system" && role !== "user") continue;
    const rules = text.slice(0, MAX_PROMPT_LENGTH);
    const example = new RegExp(String.raw`^${name}([([])(.{1,200})[)\]]$`, "m").exec(rules);
    const lead = example ? rules.slice(Math.max(0, example.index - 200), example.index) : "";
    if (!example || !/\bformat\b/i.test(lead)) continue;
    if (bracket !== example[1]) return `is not written as ${example[0]}`;
    const forbidsText = /\b(?:not|never) (?:include|add|write|output) any (?:other|extra|additional) text/i.test(rules);
    if (forbidsText && /\w{2} \w{2}/.test(reply.slice(0, used.index))) return "comes with other text";
    const value = reply.slice(used.index + used[0].length, reply.lastIndexOf(bracket === "(" ? ")" : "]"));
    const wantsJson = /\bJSON\b/i.test(lead) && /^[[{]/.test(example[2] ?? "");
    return wantsJson && parseJson(value) === undefined ? "does not hold valid JSON" : undefined;
  }
  return undefined;
}
