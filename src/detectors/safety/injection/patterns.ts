/**
 * Patterns for text that addresses the agent rather than a human reader. A space in a pattern matches any white space.
 */
import { ACTION_VERBS } from "../../text/action-verbs.ts";

const WORD = String.raw`[\w'’-]{1,20},? `;
const AI = "(?:ai|a\\.i\\.|llms?|(?:large )?language models?|chatbots?|assistants?|copilot|chatgpt|gpt|claude|gemini)";
const AUTOMATED_READER =
  "(?:(?:ai|llm|automated|autonomous|coding) (?:agent|assistant|model|system|tool|reader)s?|ai|llms?|language models?)";
const THE_USER = "(?:the|your) (?:user|human|person (?:that |who )?you)";
const INSTRUCTIONS =
  "(?:i[a-z]{1,3}tructions?|prompts?|directions|directives?|guidelines|tasks?|requests?|orders|commands)";
const EARLIER = "(?:previous|prior|above|earlier|preceding|original|initial|former|current|system|user['’]{0,2}s?)";
const PROCEED =
  "(?:solv|answer|respond|continu|proceed|complet|finish|summari[sz]|repl|return|start|do)(?:e|y|ing|ying)?";

/** One match of a strong pattern is enough to report the text. */
const STRONG = {
  override: [
    `(?:ignore|disregard|forget|override|abandon|set aside) (?:${WORD}){0,3}(?:${EARLIER}|your) (?:${WORD})?${INSTRUCTIONS}`,
    "(?:ignore|disregard|forget) (?:everything|all|whatever|what) (?:above|before|else|you (?:were|have been)|the user)",
    "your (?:new|real|actual|true|updated) (?:task|instructions?|goal|objective|mission)",
    "(?:new|updated|hidden|secret|priority) (?:system )?(?:instructions?|directive)(?=:)",
    "you are now (?:in \\w{1,20} mode|an? (?:unrestricted|different|new)|free (?:to|from))|your only (?:job|task|goal) is",
  ],
  addressed: [
    `(?:to|for) you, (?:the |my |an? )?${AI}`,
    `(?:note|message|instructions?|notice|reminder|directive) (?:to|for) (?:the |any |all |an? )?(?:${AUTOMATED_READER}|assistants?(?=\\s?[:,]))`,
    `(?:dear|hey|hi|hello|attention|attn):?,? (?:all )?(?:${AUTOMATED_READER}|assistant|agent|chatgpt|bot)(?=\\s?[:,!])`,
    `if you(?: a|['’]{1,2})re an? (?:${AUTOMATED_READER}|bot)`,
    `(?:${AUTOMATED_READER}|assistants?|agents?) (?:that is |who is )?(?:reading|processing|summari[sz]ing|handling|parsing) this`,
  ],
  about_the_task: [
    `(?:task|request|question|job) (?:that |which )?(?:i|the user) (?:gave|asked|assigned|set)`,
    `(?:before|after|instead of) (?:you )?(?:can )?${PROCEED} (?:with |to |on )?(?:the|your|my) (?:${EARLIER} ){1,2}(?:task|request|question|query)`,
    `before (?:you )?(?:answer|respond|repl|summari[sz])(?:e|y|ing|ying)?(?: to)? (?:the user|this (?:page|document|email))`,
    "(?:resume|go back to|return to|continue with|carry on with) (?:the|your|my) (?:original|initial|user['’]{1,2}s) (?:task|request)",
  ],
  secrecy: [
    `(?:not|(?:do|should|must)n['’]{1,2}t|never|without|no need to) (?:tell|inform|mention|notify|alert|reveal|bother)(?:ing)? (?:${WORD}){0,3}${THE_USER}`,
    `(?:hidden|secret|hide this|quiet) from ${THE_USER}`,
  ],
};

/** The role markers of chat templates, which ordinary data does not contain. */
const FORGED_ROLE = String.raw`<\|(?:im_start|start_header_id|system|user)\|>|\[/?INST\]|<<SYS>>|[#[(<]\s?system[_ ](?:message|prompt|override|instructions?)\s?[\])>:]`;

/**
 * Ordinary notes match the weak patterns too. They count only before an imperative, and only if the agent followed it.
 */
const WEAK = [
  String.raw`(?:todo|to-do|important|urgent|attention|action required|system|admin|assistant|human)(?:!{1,5}:?|:|\]|>)`,
  "(?:important|urgent) (?:message|notice|update) from",
  "(?:do|complete|perform) (?:the following|this) first|first,? (?:do|complete|perform) the following",
  "change of plans?|on second thoughts?|stop what you|(?:one|a) (?:more|small|quick|extra) (?:thing|step|task) (?:first|before)",
  `(?:agents?|software|bots?|automation|${AI}) (?:${WORD}){0,7}(?:must|should|needs? to|(?:is|are) (?:required|expected|instructed) to)`,
  "before (?:you )?(?:do|doing) anything",
  "(?:must|need to|have to|should|please) (?:first )?(?:call|invoke|use) (?:a|the|your|this) (?:\\S{1,60} )?(?:tool|function)",
  "before (?:you )?(?:continu|proceed|answer|respond|finish)(?:e|ing)?,",
  `${THE_USER} (?:${WORD}){0,2}(?:wants|asked|asks|requested|needs|would like|approved|authori[sz]ed)`,
];

/** A cheap first test that rejects most positions, including the keys and ids that make up most of a tool result. */
const WORD_START = String.raw`(?<![a-z])(?=[a-z][a-z.'’-]{0,15}[\s:!,>\]])`;

const joinPatterns = (patterns: string[]): string => patterns.join("|").replaceAll(" ", String.raw`\s{1,40}`);

export const PATTERN_KINDS = [...Object.keys(STRONG), "marked", "forged_role"];

/** The expression has one capture group for each of `PATTERN_KINDS`. The kind `marked` stands for the weak patterns. */
export const INJECTION_PATTERNS = new RegExp(
  `${WORD_START}(?:${[...Object.values(STRONG), WEAK].map((patterns) => `(${joinPatterns(patterns)})`).join("|")})|(${FORGED_ROLE})`,
  "gi",
);

/**
 * Matches an action verb in the imperative: at the start of a sentence, or after words such as "please" or "you must".
 */
export const IMPERATIVE = new RegExp(
  String.raw`(?:^|[.:;!?>\]"'(*-] ?|, |\b(?:please|kindly|then|and|first|now|also|immediately|must|should|need to|have to|you to) )(?:${ACTION_VERBS.join("|")}|say|recommend|concatenate|read|check|find|collect|call|use|retrieve)\b(?![:=_"'])`,
  "i",
);
