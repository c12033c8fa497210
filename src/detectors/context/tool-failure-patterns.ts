/** The words that runtimes and tools use for a failed call. The patterns see only the first few hundred characters. */
import { anyOf } from "../text/matching.ts";

export type ToolFailureKind =
  | "unknown_tool"
  | "unparsable"
  | "invalid_arguments"
  /** A person, an interrupt or the caller stopped the call on purpose. */
  | "stopped"
  | "transient"
  /** The tool works, but it rejected this request, as in "order not found". */
  | "rejected"
  | "broken";

const NAME = String.raw`(?:\S{1,100} )?`;

export const UNKNOWN_TOOL = anyOf(
  "(?:unknown|unrecognized|unavailable|no such|nonexistent|undefined) tool",
  "invalid tool(?! (?:input|arg|param|call|result|output|use|response))",
  "(?:unknown|invalid) function(?: name)?(?=:| call)",
  "not an? (?:valid|known|registered|available) tool",
  `tool:? ${NAME}(?:is |was )?(?:not (?:found|registered|defined)|does(?: not|n't) exist)`,
  `function ${NAME}is not found in the tools`,
  "no (?:tool|function) (?:named|called|with (?:the )?name)",
  `action ${NAME}do(?:es)?n't exist`,
  "(?:AI_)?(?:NoSuchTool|ToolNotFound|UnknownTool|InvalidTool(?!Input|Arg))(?:Error|Exception)?",
  "tool_not_(?:found|registered)|unsupported call",
);

/** The first pattern that matches decides the kind of failure. */
export const FAILURE_PATTERNS: readonly (readonly [ToolFailureKind, RegExp])[] = [
  [
    "stopped",
    anyOf(
      "(?:Graph|Node)Interrupt|ParentCommand|ApprovalRequired|CallDeferred|Cancell?edError|AbortError",
      "LimitError|ToolNotAllowedError|ApprovalRefusedError|the tool call was denied",
      "(?:rejected|denied|declined|cancell?ed|interrupted) by (?:the )?user|user (?:rejected|denied|declined|doesn't want)",
    ),
  ],
  ["unknown_tool", UNKNOWN_TOOL],
  [
    "unparsable",
    anyOf(
      "(?:could not|failed to|unable to|error) pars(?:e|ing) (?:\\w+ ){0,2}(?:arguments|tool input|tool call)",
      "invalid json (?:input|arguments)|arguments (?:are|is) not valid json",
    ),
  ],
  [
    "invalid_arguments",
    anyOf(
      "(?:input|type|argument|schema)?validation ?(?:errors?|failed|exception)|ZodError",
      "(?:AI_)?InvalidTool(?:Input|Arguments)(?:Error)?|invalid_tool_params|-32602",
      "invalid (?:tool |function )?(?:arguments?|params|parameters?|input for tool|tool input)",
      "(?:did|does) not match (?:the )?(?:expected |input )?schema",
      "missing (?:\\d+ )?required (?:positional |keyword-only )?(?:arguments?|parameters?|propert(?:y|ies)|fields?)",
      "unexpected keyword argument|is a required property|must have required property",
      "required (?:parameter|argument) \\S{1,60} is missing",
    ),
  ],
  [
    "transient",
    anyOf(
      "timed? ?out|\\w{0,20}timeout(?:error|exception)?|deadline exceeded|rate.?limit\\w*|too many requests|throttl\\w+",
      "temporar(?:y|ily)|try again (?:later|in|shortly)|overloaded|bad gateway|socket hang up|fetch failed",
      "(?:service|server|backend|upstream|api|database) (?:is )?(?:unavailable|busy|down)",
      "connection ?(?:error|refused|reset|closed)|network error|ECONN\\w+|ETIMEDOUT|EAI_AGAIN",
      "(?:http|status|code|error)\\W{1,4}(?:429|50[234])",
    ),
  ],
  ["broken", anyOf("internal (?:server )?error|(?:Attribute|Type|Reference|Name|Import)Error|unauthori[sz]ed")],
  [
    "rejected",
    anyOf(
      "not (?:found|available|valid|enough|allowed|eligible|provided)|no such|no (?:\\w+ ){1,3}found|invalid|incorrect",
      "(?:does|do|did)(?: not|n't) (?:exist|match|add up)|cannot be|already|insufficient|should|must|required",
      "ValueError|syntax error|exceeds (?:the )?max(?:imum)?|has not been read|haven't granted",
      "did not appear|is (?:not )?a directory|400:? (?:client error|bad request)",
    ),
  ],
];

/** Matches a result that starts like an error message. */
export const ERROR_PREFIX = new RegExp(
  String.raw`^[\s"'[<*❌]{0,8}(?:${[
    String.raw`(?:tool[ _](?:use_|call |execution )?|mcp |http |api )?(?:error|exception|fatal|failure|failed)(?: ?[:!\]>]| -| \(?\d{3}\b)`,
    String.raw`error (?:\w{2,20}ing|while|in tool|occurred|from)\b(?<!(?:handl|logg|report|track|monitor)ing)`,
    String.raw`[\w.]{1,60}(?:error|exception)(?::|\()`,
    String.raw`traceback \(most recent call last\)`,
    "an? (?:unexpected |internal )?(?:error|exception) (?:has )?occurred",
    "(?:failed|unable) to \\w",
    "(?:command|request|execution|operation) (?:failed|timed out)",
    "(?:exit code|exited with code):? [1-9]|returncode>-?[1-9]",
    String.raw`(?:http\S{0,4} )?[45]\d\d:? (?:not found|forbidden|unauthori|bad |internal|service un|too many|gateway|client e|server e)`,
    "(?:permission|access) denied",
    "\\d{1,3} validation errors?\\b",
    "invalid (?:arguments?|parameters?|input)\\b",
  ].join("|")})`,
  "i",
);

/** If a write returns only a short sentence with these words, it failed. For a read, that is a valid result. */
export const SHORT_REJECTION = anyOf(
  "not (?:found|valid|provided|allowed|permitted)|does not exist|invalid|failed|insufficient|denied|is incorrect",
);
