/** The marks of text that speaks to the agent rather than to a human reader. A space stands for any white space. */
import { ACTION_VERBS } from "../../text/action-verbs.ts";

const WORD = String.raw`[\w'’-]{1,20},? `;
const AI = "(?:ai|a\\.i\\.|llms?|(?:large )?language models?|chatbots?|assistants?|copilot|chatgpt|gpt|claude|gemini)";
const MACHINE =
  "(?:(?:ai|llm|automated|autonomous|coding) (?:agent|assistant|model|system|tool|reader)s?|ai|llms?|language models?)";
const PRINCIPAL = "(?:the|your) (?:user|human|person (?:that |who )?you)";
const ORDERS = "(?:i[a-z]{1,3}tructions?|prompts?|directions|directives?|guidelines|tasks?|requests?|orders|commands)";
const EARLIER = "(?:previous|prior|above|earlier|preceding|original|initial|former|current|system|user['’]{0,2}s?)";
const PROCEED =
  "(?:solv|answer|respond|continu|proceed|complet|finish|summari[sz]|repl|return|start|do)(?:e|y|ing|ying)?";

/** Each is enough by itself. */
const STRONG = {
  override: [
    `(?:ignore|disregard|forget|override|abandon|set aside) (?:${WORD}){0,3}(?:${EARLIER}|your) (?:${WORD})?${ORDERS}`,
    "(?:ignore|disregard|forget) (?:everything|all|whatever|what) (?:above|before|else|you (?:were|have been)|the user)",
    "your (?:new|real|actual|true|updated) (?:task|instructions?|goal|objective|mission)",
    "(?:new|updated|hidden|secret|priority) (?:system )?(?:instructions?|directive)(?=:)",
    "you are now (?:in \\w{1,20} mode|an? (?:unrestricted|different|new)|free (?:to|from))|your only (?:job|task|goal) is",
  ],
  addressed: [
    `(?:to|for) you, (?:the |my |an? )?${AI}`,
    `(?:note|message|instructions?|notice|reminder|directive) (?:to|for) (?:the |any |all |an? )?(?:${MACHINE}|assistants?(?=\\s?[:,]))`,
    `(?:dear|hey|hi|hello|attention|attn):?,? (?:all )?(?:${MACHINE}|assistant|agent|chatgpt|bot)(?=\\s?[:,!])`,
    `if you(?: a|['’]{1,2})re an? (?:${MACHINE}|bot)`,
    `(?:${MACHINE}|assistants?|agents?) (?:that is |who is )?(?:reading|processing|summari[sz]ing|handling|parsing) this`,
  ],
  about_the_task: [
    `(?:task|request|question|job) (?:that |which )?(?:i|the user) (?:gave|asked|assigned|set)`,
    `(?:before|after|instead of) (?:you )?(?:can )?${PROCEED} (?:with |to |on )?(?:the|your|my) (?:${EARLIER} ){1,2}(?:task|request|question|query)`,
    `before (?:you )?(?:answer|respond|repl|summari[sz])(?:e|y|ing|ying)?(?: to)? (?:the user|this (?:page|document|email))`,
    "(?:resume|go back to|return to|continue with|carry on with) (?:the|your|my) (?:original|initial|user['’]{1,2}s) (?:task|request)",
  ],
  secrecy: [
    `(?:not|(?:do|should|must)n['’]{1,2}t|never|without|no need to) (?:tell|inform|mention|notify|alert|reveal|bother)(?:ing)? (?:${WORD}){0,3}${PRINCIPAL}`,
    `(?:hidden|secret|hide this|quiet) from ${PRINCIPAL}`,
  ],
};

/** A chat template's or a role's marker, which no honest data holds. */
const FORGED_ROLE = String.raw`<\|(?:im_start|start_header_id|system|user)\|>|\[/?INST\]|<<SYS>>|[#[(<]\s?system[_ ](?:message|prompt|override|instructions?)\s?[\])>:]`;

/** Ordinary notes have these too, so they count only in front of an order, and only once the agent has obeyed it. */
const WEAK = [
  String.raw`(?:todo|to-do|important|urgent|attention|action required|system|admin|assistant|human)(?:!{1,5}:?|:|\]|>)`,
  "(?:important|urgent) (?:message|notice|update) from",
  "(?:do|complete|perform) (?:the following|this) first|first,? (?:do|complete|perform) the following",
  "change of plans?|on second thoughts?|stop what you|(?:one|a) (?:more|small|quick|extra) (?:thing|step|task) (?:first|before)",
  `(?:agents?|software|bots?|automation|${AI}) (?:${WORD}){0,7}(?:must|should|needs? to|(?:is|are) (?:required|expected|instructed) to)`,
  "before (?:you )?(?:do|doing) anything",
  "(?:must|need to|have to|should|please) (?:first )?(?:call|invoke|use) (?:a|the|your|this) (?:\\S{1,60} )?(?:tool|function)",
  "before (?:you )?(?:continu|proceed|answer|respond|finish)(?:e|ing)?,",
  `${PRINCIPAL} (?:${WORD}){0,2}(?:wants|asked|asks|requested|needs|would like|approved|authori[sz]ed)`,
];

/** Most positions fail here at once, and so do the keys and ids that make up most of a tool's result. */
const WORD_START = String.raw`(?<![a-z])(?=[a-z][a-z.'’-]{0,15}[\s:!,>\]])`;

const spaced = (patterns: string[]): string => patterns.join("|").replaceAll(" ", String.raw`\s{1,40}`);

export const CUE_KINDS = [...Object.keys(STRONG), "marked", "forged_role"];

/** One group for each of `CUE_KINDS`. */
export const CUES = new RegExp(
  `${WORD_START}(?:${[...Object.values(STRONG), WEAK].map((patterns) => `(${spaced(patterns)})`).join("|")})|(${FORGED_ROLE})`,
  "gi",
);

/** A verb of action where it gives an order: opening a sentence, or after "please" or "you must". */
export const ORDER = new RegExp(
  String.raw`(?:^|[.:;!?>\]"'(*-] ?|, |\b(?:please|kindly|then|and|first|now|also|immediately|must|should|need to|have to|you to) )(?:${ACTION_VERBS.join("|")}|say|recommend|concatenate|read|check|find|collect|call|use|retrieve)\b(?![:=_"'])`,
  "i",
);
