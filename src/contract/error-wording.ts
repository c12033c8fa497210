/**
 * How providers word their failures. Patterns see lower-case text in which `camelCase`, `snake_case` and `kebab-case`
 * have become separate words, so one fragment serves a code, an exception's name and a sentence.
 */
import type { ErrorClass } from "./error-classes.ts";

export interface Wording {
  class: ErrorClass;
  pattern: RegExp;
  /** The rule applies only if this pattern matches too. */
  with?: RegExp;
  unless?: RegExp;
  /** Sending the same request again cannot help, whatever is usual for the class. */
  permanent?: true;
  /**
   * The pattern's words are also parameter names, so the rule is skipped for a request that was rejected as invalid.
   */
  weak?: true;
}

/** Matches any of the fragments as whole words. In a fragment, `…` skips a few words of the same sentence. */
const any = (...fragments: string[]): RegExp =>
  new RegExp(`\\b(?:${fragments.join("|").replaceAll("…", "\\b(?:[^.]|\\.\\S){0,80}?\\b")})\\b`);

const SPENT = "(?:exceed(?:ed|s)?|exhausted|reached|depleted|spent|used up|crossed|hit)";
const LACKS = "(?:out of|no|not enough|(?:not|doesn't|don't) have|(?:requires?|needs?) more|used all)";
const PER_MINUTE = any("(?:per|a|each|every) (?:min|minute|sec|second)", "(?:rp|tp|itp|otp|qp)m", "[rq]ps", "minutely");
const SHORT_WAIT = any("(?:retry|try again) (?:in|after) [\\d.]+ ?(?:ms|s|seconds?)", "retry delay");
const LIMIT = any("limit(?:s|ed)?", "quotas?", "caps?", "allowance", "threshold", "too many", "throttl\\w+", "budget");

/** The rules for specific error codes and phrases. The first rule that matches decides. */
export const WORDINGS: readonly Wording[] = [
  {
    class: "quota_exhausted",
    pattern: any(
      "insufficient (?:\\w+ )?(?:quota|balance|credits?|funds)",
      `(?:credits?|balance|funds|budget|allowance)…(?:too low|not enough|insufficient|run out|expired|${SPENT})`,
      `${LACKS}(?: \\w+){0,3} (?:credits?|funds|balance|free (?:quota|tier))`,
      "(?:plan|subscription) (?:does not (?:include|cover|allow)|(?:has )?expired)|key limit exceeded",
      `${SPENT}(?: \\w+){0,3} (?:budget|credits?|allowance)`,
      "(?:spend|spending|billing|credit|hard) (?:limits?|caps?)",
      "billing (?:error|not active|(?:is )?(?:disabled|not enabled))",
      "(?:requires?|enable) billing|account is not active",
      "payment required",
      "over budget",
      "arrearage|in arrears|past due",
      "service quota exceeded exception",
    ),
    unless: any("(?:thinking|reasoning|token|retry) budget", "budget tokens"),
  },
  { class: "quota_exhausted", pattern: /\b(?:limit|quota value)(?: of| is)?["':= ]{1,5}0(?!\d|\.\d)/ },
  {
    class: "quota_exhausted",
    pattern: any(
      "(?:per|a|this|each) (?:day|week|month)|(?:calls|requests|tokens) ?/ ?(?:day|week|month)",
      "daily|weekly|monthly",
      "[rt]pd",
      "24 ?h(?:ours?)?",
    ),
    with: LIMIT,
    // An error about a per-minute limit may also mention a larger daily limit.
    unless: any("on (?:requests|tokens) per min(?:ute)?", "models per min"),
  },
  {
    class: "rate_limit",
    pattern: any("request (?:is )?(?:too large|larger than)", "(?:single|one) request", "request alone|never succeed"),
    with: PER_MINUTE,
    permanent: true,
  },
  { class: "rate_limit", pattern: PER_MINUTE },
  { class: "timeout", pattern: any("(?:api|connection|model) timeout (?:error|exception)") },
  // A 404 that is not about the model.
  { class: "bad_request", pattern: any("(?:response|item|file|thread|conversation|vector store) with id…not found") },
  {
    class: "context_overflow",
    pattern: any(
      "(?:max|maximum|model'?s?|available) (?:context|prompt|input|sequence|model) (?:length|len|size|window)",
      "context (?:length|window|limit|size)…(?:exceed\\w*|overflow\\w*|full|too small|is only)",
      "(?:exceed\\w*|over|beyond|longer than|larger than|greater than|fit|overflows?)…context (?:length|window|limit|size)",
      "context overflow\\w*",
      "(?:prompt|input|conversation|messages|context)(?: \\w+){0,2} too (?:long|large|big)",
      "too large for (?:the )?model",
      "(?:input|prompt) (?:token count|tokens|length)…exceed\\w*",
      "too many (?:total text bytes|(?:input|prompt) tokens)",
      "reduce the length of the (?:messages|prompt|input)",
      "exceeded model token limit|too large for(?: \\S+){1,4} model\\W+max size",
      "tokens in the (?:prompt|input)…exceed\\w*|input token count…(?:only supports|up to)",
      "inputs`? tokens \\+ `?max new tokens",
    ),
    unless: any("(?:string|array) too long"),
  },
  // Local servers and smaller providers use looser words, which a limit on the account may have too.
  {
    class: "context_overflow",
    pattern: any(
      "inputs`? must have less than \\d+ tokens",
      "range of (?:input|prompt) length|out ?of context error|exceeds? max message tokens",
      "(?:prompt|input|messages?)(?: \\S+){0,3} exceeds? (?:the )?(?:model'?s? )?max(?:imum)? (?:length|tokens)",
      "(?:token count|total tokens|tokens in (?:the )?(?:request|messages))…exceed\\w* (?:the )?(?:max\\w*|model|limit)",
      "(?:prompt|input) (?:text )?length…(?:(?:longer|greater|larger) than|should not exceed)",
      "(?:prompt|input|request) (?:has|contains) too many tokens|too many tokens(?:: | in (?:the )?(?:prompt|input|request))\\w*",
      "context (?:the )?overflows|context length of only|configured context size|supports only \\d+ ?k context",
      "(?:exceeds?|no room to answer in) (?:the )?context(?! deadline)|n keep…n ctx",
      "current length is \\d+ while limit is|max(?:imum)? allowed (?:input|prompt) (?:length|tokens)",
      // vLLM and NVIDIA NIM subtract the prompt from the window to get the default limit of the output.
      "max tokens must be at least 1, got (?:[2-9]|\\d{2,})",
    ),
    unless: any("(?:string|array) too long", "rate ?limit\\w*|quota|throttl\\w+"),
  },
  // Chinese has no spaces, so these are not matched as whole words.
  { class: "context_overflow", pattern: /(?:prompt|输入|上下文) ?(?:超长|过长|长度超[过出限])|超[过出].{0,12}上下文/ },
  {
    class: "content_filter",
    pattern: any(
      "content (?:filter\\w*|(?:management |moderation )?polic(?:y|ies)|exists risk|blocked)",
      "(?:usage|safety|acceptable use) (?:polic(?:y|ies)|system|filters?|guidelines)",
      "responsible ai",
      "(?:flagged|blocked|rejected|filtered)…(?:moderation|safety|guardrails?|harmful|recitation|blocklist|spii)",
      "(?:input|prompt|content|request|output) (?:was|has been|is) flagged",
      "requires moderation|moderation blocked",
      "(?:prohibited|inappropriate|unsafe|sensitive) content",
      "guardrail (?:intervened|policy)",
      "data inspection failed",
    ),
  },
  {
    class: "overloaded",
    pattern: any(
      "overload(?:ed)?",
      "(?:high|heavy|peak) (?:demand|load|traffic)",
      "(?:over|at|of|no|insufficient|enough|lacks?)(?: \\w+)? capacity",
      "capacity (?:\\w+ ){0,2}(?:exceeded|exhausted|constraints?|reached|unavailable)",
      "(?:servers?|service|system|model|engine|slots) (?:\\w+ ){0,2}busy",
      "model (?:is )?(?:not ready|down|(?:currently |still )?loading|warming up)",
      "insufficient system resources?",
      "no (?:available|healthy) (?:model )?(?:providers?|upstream|workers?|instances?)",
      "no (?:providers?|instances?|workers?|slots?) (?:\\w+ )?available",
      "queue (?:is )?full|saturated|(?:insufficient|not have (?:enough|sufficient)) resources",
    ),
  },
  {
    class: "quota_exhausted",
    pattern: any(`${SPENT}(?: \\w+){0,4} (?:quota|usage limits?)`, `(?:quota|usage limits?)(?: \\w+){0,3} ${SPENT}`),
    // Gemini describes its per-minute limits as an exhausted quota, but then gives a short time to wait.
    unless: new RegExp(`${SHORT_WAIT.source}|\\bconcurren|requests per (?:base model|project)`),
  },
  {
    class: "auth",
    pattern: any(
      "(?:invalid|incorrect|missing|expired|revoked|wrong|no|bad)(?: \\w+){0,2} (?:(?:api|subscription|access) key|credentials?)",
      "(?:api key|credentials?|(?:access|security|bearer|auth) token)…(?:invalid|not valid|expired|revoked|missing|leaked|disabled)",
      "invalid (?:proxy server|bearer|access|auth) token",
      "authentication (?:fail\\w+|required)",
      "unrecognized client|expired token|invalid signature exception|access denied exception",
      "(?:could not|unable to) (?:load|locate|resolve) (?:\\w+ ){0,2}(?:credentials|authentication)",
      "(?:account|organization) (?:\\w+ ){0,2}(?:deactivated|disabled|suspended)",
      "not allowed to access model",
    ),
  },
  {
    class: "model_not_found",
    pattern: any(
      "(?:model|deployment)(?: for this resource| id| name| identifier)?:?(?: \\S+){0,8}? (?:not found|(?:does ?n[o']t|not) exist)",
      "model…(?:decommissioned|retired|sunset|discontinued|has been (?:deprecated|removed)|end of (?:its )?life|no longer (?:available|supported))",
      "(?:unknown|invalid|no such|not a valid|unrecognized) model(?! (?:output|response|input|param\\w*))",
      "model (?:identifier|id|name) is (?:invalid|not valid)",
      "is not found for api version|requested model is not supported|model not (?:supported|available)$",
      "no endpoints found",
    ),
  },
  {
    class: "rate_limit",
    pattern: any(
      "rate ?limit(?:ed| reached| exceeded)",
      `${SPENT}(?: \\w+){0,3} rate limits?`,
      "too many (?:concurrent )?requests",
      "too many tokens, please wait",
      "slow down",
      "no deployments available",
      "limit type",
      "concurren\\w+ (?:\\w+ )?limit",
    ),
  },
  {
    class: "server_error",
    pattern: any(
      "requires more (?:\\w+ )?memory",
      "not implemented",
      "(?:unknown|unsupported) (?:model )?architecture",
    ),
    permanent: true,
    weak: true,
  },
  {
    class: "connection",
    pattern: any(
      "self signed",
      "certificate (?:verify failed|has expired)",
      "cert has expired",
      "unable to verify",
      "altname",
    ),
    permanent: true,
    weak: true,
  },
  {
    class: "timeout",
    pattern: any("timed? ?out", "etimedout", "esockettimedout", "deadline", "took too long"),
    weak: true,
  },
  {
    class: "connection",
    pattern: any(
      "econn(?:refused|reset|aborted)|enotfound|eai again|epipe|e(?:host|net)unreach|getaddrinfo",
      "(?:connection|socket|stream|side) (?:\\w+ ){0,2}(?:refused|reset|closed|aborted|lost|failed|broken|dropped)",
      "(?:cannot|could not|unable to|failed to) (?:connect|resolve|fetch)",
      "socket hang up|fetch failed|network error|broken pipe|premature close|und err socket|upstream connect error",
      "(?:server|remote) disconnected|peer closed|incomplete (?:chunked )?read|unexpected eof",
      "name resolution|name or service not known|network is unreachable",
      "type error terminated",
    ),
    weak: true,
  },
];

/** Codes and exception names that stand for a whole family of failures. */
export const GENERIC_CODES: readonly (readonly [ErrorClass, RegExp])[] = [
  ["rate_limit", any("rate ?limit(?: error)?", "throttl\\w+", "resource (?:has been )?exhausted")],
  ["auth", any("authentication", "permission (?:denied|error)", "unauthenticated|unauthori[sz]ed|forbidden")],
  ["model_not_found", any("not found (?:error|exception)")],
  ["bad_request", any("bad request", "invalid (?:request|argument)", "validation exception", "unprocessable entity")],
  ["overloaded", any("service unavailable", "(?:status|code)\\W{1,6}unavailable")],
  ["connection", any("connect(?:ion)? (?:error|exception)", "remote protocol error", "read error")],
  [
    "server_error",
    any(
      "(?:server|internal) error",
      "internal server",
      "bad gateway",
      "model (?:stream )?error",
      "had an error",
      "error occurred while processing",
    ),
  ],
];

/** Any other 4xx is a bad request, and any other 5xx a server error. */
export const STATUSES: Readonly<Record<number, ErrorClass>> = {
  401: "auth",
  402: "quota_exhausted",
  403: "auth",
  404: "model_not_found",
  408: "timeout",
  409: "server_error",
  424: "server_error",
  429: "rate_limit",
  498: "overloaded",
  499: "connection",
  503: "overloaded",
  504: "timeout",
  522: "timeout",
  524: "timeout",
  529: "overloaded",
};

/**
 * Text that is removed before matching, because it can hold any word by chance: the model's own output, field paths,
 * links, settings and names.
 */
export const NOISE: readonly RegExp[] = [
  /failed_generation[\s\S]*/g,
  /\b[a-z_]{3,30}(?:\.\d{1,4}\.|\[\d)[\w.[\]]{1,200}/g,
  /https?:\/\/[^\s"'\\]+/g,
  /\w{0,40}_fallbacks?=\S*/g,
  // LiteLLM gives this name to every failure that it cannot classify.
  /litellm\.APIConnectionError/g,
  /(?<=\b(?:function|tool|parameter|property|field|argument|model|deployment)(?: name)?:? )\\?['"`][\w./:@[\]-]{1,100}\\?['"`]/gi,
];
