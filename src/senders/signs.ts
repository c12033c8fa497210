/** What the attributes of a model call tend to be called, in dialects that Runlight does not know. */

const TOKEN_COUNT =
  /(?:prompt|completion|input|output|total)[._-]?tokens?(?![._-]?(?:id|type))|tokens?[._-]?(?:usage|used|count|in|out|input|output|prompt|completion)(?:$|[._-])/i;
const REQUEST_LIMIT = /max|limit|remaining/i;
const MODEL = /(?:^|[._-])model(?:[._-]?(?:name|id))?$/i;
/** Hardware and database libraries have models too. */
const OTHER_MODEL = /^(?:device|host|hw|db|prisma|orm)[._]/i;
const PROMPT = /prompt|completion|temperature|(?:^|[._])(?:messages|llm|gen_?ai)(?:$|[._])/i;
const CACHE_READ = /^(?!.*(?:writ|creat|miss|uncached))(?=.*token).*cache/i;

export const isTokenCount = (key: string): boolean => TOKEN_COUNT.test(key) && !REQUEST_LIMIT.test(key);
export const isModelName = (key: string): boolean => MODEL.test(key) && !OTHER_MODEL.test(key);
export const isPromptDetail = (key: string): boolean => PROMPT.test(key) && !isModelName(key);
export const isCachedTokenCount = (key: string): boolean => CACHE_READ.test(key);

export const URL_KEYS = ["url.full", "http.url"];

/** ClickHouse applies these two, so they keep to the syntax of RE2. */
export const CALL_NAME_PATTERN = "(?i)(^|[^a-z])llm|completion|generate_?content";
export const MODEL_URL_PATTERN = [
  "/chat/completions",
  "(openai\\.com|/openai)/v1/responses($|\\?)",
  "anthropic\\.com/v1/messages($|\\?)",
  ":(streamG|g)enerateContent",
  "bedrock-runtime\\.[^/]*/model/",
].join("|");
