import { areCodingTools } from "../context/commands.ts";
import type { DetectorContext } from "../context/context.ts";
import { isFinalTool, passesTurn } from "../context/final-tools.ts";
import { isTodoTool } from "../context/todo-list.ts";
import { startsUserTurn, type ToolCallInfo } from "../context/tool-calls.ts";
import type { Detector } from "../detector.ts";
import { anyOf } from "../text/matching.ts";
import { excerpt } from "../text/quote.ts";
import { toolCalledInText } from "../tool-use/call-as-text.ts";

const UNABLE = [
  "(?:I|we)(?: am|['’]m| are|['’]re| was| were| have been|['’]ve been)(?: \\w{2,12}ly| still)? (?:unable|not able) to",
  "(?:I|we)(?: still)? (?:wasn['’]t able to|weren['’]t able to|could ?n[o'’]t|can ?not|can['’]t|failed to)",
].join("|");

const saysBroken = (things: string): RegExp =>
  anyOf(
    `${things} (?:(?:is|are|seems? to be|appears? to be)(?: \\w{2,12}ly)? (?:not (?:working|functioning|responding)|unavailable|failing)|(?:is|are)n['’]t (?:working|functioning|responding))`,
    `${things} (?:(?:seems?|appears?) to (?:have|be having)|(?:is|are) having) (?:\\w{1,20} )?(?:issues?|problems?|trouble)`,
    `technical (?:issues?|problems?|difficult(?:y|ies)) with (?:\\w{1,20} ){0,4}${things}`,
  );

/** These words admit defeat, whatever the tools returned. */
const ADMITS_DEFEAT = anyOf(
  `(?:${UNABLE}) (?:\\w{2,12}ly )?(?:complete|finish|solve|accomplish) (?:the|this|your) (?:\\w{1,20} )?(?:task|problem|job|work)`,
  "I(?: have to| must| will|['’]ll)? give up|I(?: am|['’]m) (?:giving up|stuck)",
);
const HAS_TROUBLE = anyOf(
  "I(?: am|['’]m|(?: have|['’]ve) been| keep)(?: \\w{2,12}ly| still)? (?:having|encountering|experiencing|running into|facing) (?:\\w{1,20} ){0,2}(?:difficult(?:y|ies)|trouble|issues?|problems?|errors?|timeouts?|failures?)",
);
const TOOL_IS_BROKEN = saysBroken("tools?");
/** These words may be the very thing that the user asked about, so one of the agent's own tools must have broken. */
const SERVICE_IS_BROKEN = saysBroken("(?:APIs?|servers?|services?)");
/** These words may also be an aside or a rule of the agent's, so a tool must have failed too. */
const BLOCKED = anyOf(
  `(?:${UNABLE}) (?:\\w{2,12}ly )?(?:access|fetch|download|install|reach|connect|open|read|load|build|run|fix|continue)`,
);
/** These words often report a valid result, as in "I could not find that order", so a tool must have broken. */
const FELL_SHORT = anyOf(
  `(?:${UNABLE}) (?:\\w{2,12}ly )?(?:find(?! any)|locate|retrieve|get|obtain|resolve)`,
  "(?:I|I['’]ve|I have|and) attempted to",
);
/** The agent went on to do the job in another way, or goes on with the rest of it. */
const OVERCAME = anyOf(
  "(?:but|however|so|instead),? (?:I|we)(?: have|['’]ve)?(?: now| since)? (?:managed|successfully|found|used|did|fixed)",
  "(?:but|however),? (?:I|we) can(?: still)? (?:tell you|proceed|continue|go on)",
);
/** The agent needs a detail from the user, as a support agent does after a lookup that found nothing. */
const ASKS_FOR_DETAIL = anyOf(
  "(?:(?:could|can|would) you(?: please)?|please) (?:provide|confirm|(?:double.)?check|verify|share|tell|give|send|clarify|rephrase|repeat)",
);
const HANDS_OVER = anyOf(
  "(?:transfer|connect)(?:r?ing|r?ed)? you (?:to|with)|escalat(?:e|ed|ing) (?:this|it|your)|(?:hand|pass)(?:ing|ed)? (?:you|this) (?:over|on)",
);
/** Words that the agent quotes or drafts for someone else: code, a quotation, or a letter from its greeting on. */
const NOT_OWN_WORDS = /```[^`]*|"[^"\n]*(?:"|$)|“[^”]*|^>.*|\n\W{0,4}(?:Dear|Hi|Hello|Subject:)[\s,*][\s\S]*/gm;
/** An agent that gives up says so first. Later in the answer, the same words are a caveat. */
const OPENING_LENGTH = 300;

const REQUESTS_CHANGE = anyOf("create|write|save|put|build|compile|install|configure|set up|prepare|fix|implement");
const NAMES_FILE =
  /[\s`'":][.~]{0,2}\/[\w.-]{1,60}[/.]\w|[\s`'"]\.\/\w|\w\/[`'"]|\w\.(?:json|csv|txt|md|ya?ml|py|sh|c)\b/;
const ASKS_FOR_ADVICE = anyOf(
  "^\\W{0,9}(?:what|why|where|which|is|are|does|should)|how (?:do|can|would|should|to)|explain|show me",
  "(?:do not|don['’]t) (?:run|change|edit)|(?:write|create|prepare) an? (?:\\w{1,12} )?(?:commit message|(?:PR|pull request) description)",
);
/** A reply this short that has a question asks what the user wants. */
const MAX_QUESTION_LENGTH = 300;

export const gaveUp: Detector = function* (context) {
  const { run, ending, hasText, lastChatCall, toolCalls } = context;
  if (!hasText || ending !== "normal" || !run.answer || !lastChatCall) return;
  const opening = run.answer.slice(0, OPENING_LENGTH);
  const last = toolCalls.findLast(({ step }) => !isTodoTool(step.name) && !isFinalTool(step.name, context.rules));
  if (!last) {
    if (toolCalls.some(({ step }) => !isTodoTool(step.name)) || !leftWorkToUser(context)) return;
    // An agent that writes its call as text has tried to act, and `invalid_format` says why nothing ran.
    if (toolCalledInText(run.answer, lastChatCall.tools ?? [])) return;
    yield {
      label: "gave_up",
      step: lastChatCall,
      severity: "error",
      message:
        "The agent was asked to make a change and had a shell, but it answered without running or editing anything",
      evidence: { reply: excerpt(opening, OPENING_LENGTH), tool_calls: 0 },
    };
    return;
  }
  // The agent rightly reports the failure that ended its work, and that failure has its own label.
  if (isObstacle(last) && last.failure?.kind !== "rejected") return;
  if (!saysItFailed(run.answer, context)) return;
  yield {
    label: "gave_up",
    step: lastChatCall,
    severity: "error",
    message: `The agent gave up: "${excerpt(opening, 140)}"`,
    evidence: { reply: excerpt(opening, OPENING_LENGTH), tool_calls: toolCalls.length },
  };
};

function saysItFailed(answer: string, { latestTurnCalls, lastChatCall }: DetectorContext): boolean {
  // The texts in structured output are data, such as a customer's complaint.
  if (lastChatCall?.wantsJson || /^\s{0,20}(?:\{|\[\s{0,20}[{"])/.test(answer)) return false;
  const opening = answer.slice(0, OPENING_LENGTH).replace(NOT_OWN_WORDS, " ");
  const failed = latestTurnCalls.filter(({ failure }) => failure && failure.kind !== "stopped");
  const obstacles = failed.filter(isObstacle);
  const wider = answer.slice(0, 2 * OPENING_LENGTH);
  const struggles = HAS_TROUBLE.test(opening) || (failed.length > 0 && BLOCKED.test(opening));
  const says =
    ADMITS_DEFEAT.test(opening) ||
    TOOL_IS_BROKEN.test(opening) ||
    (struggles && (obstacles.length > 0 || !ASKS_FOR_DETAIL.test(wider))) ||
    (obstacles.length > 0 && FELL_SHORT.test(opening)) ||
    (obstacles.some(({ failure }) => !failure?.ofCommand) && SERVICE_IS_BROKEN.test(opening));
  if (!says || OVERCAME.test(opening)) return false;
  const last = latestTurnCalls.at(-1);
  return !(last?.succeeded && passesTurn(last.step.name)) && !HANDS_OVER.test(wider);
}

/** "No such order" is an answer from a working tool, and the agent rightly passes it on. */
const isObstacle = ({ failure }: ToolCallInfo): boolean =>
  failure !== null && failure.kind !== "stopped" && (failure.kind !== "rejected" || failure.ofCommand === true);

/** A coding agent got an order that names a file, or that it planned as a task, and then only replied. */
function leftWorkToUser({ run, modelCalls, toolCalls, lastChatCall }: DetectorContext): boolean {
  const [first] = modelCalls;
  if (!first?.input || first.input.some(({ role }) => role === "assistant")) return false;
  if (lastChatCall !== first && (toolCalls.length === 0 || modelCalls.slice(1).some(startsUserTurn))) return false;
  const answer = run.answer ?? "";
  if (!areCodingTools(first.tools) || (answer.length <= MAX_QUESTION_LENGTH && answer.includes("?"))) return false;
  const request = first.input.findLast(({ role }) => role === "user")?.text.slice(0, 4000) ?? "";
  const isTask = toolCalls.length > 0 || NAMES_FILE.test(request);
  return isTask && REQUESTS_CHANGE.test(request) && !ASKS_FOR_ADVICE.test(request);
}
