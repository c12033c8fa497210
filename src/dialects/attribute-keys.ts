/** Says, by its key, whether an attribute can become an attribute of a run. */
import { isContent, isErrorText } from "../contract/content.ts";
import { memoizeByName } from "../contract/memoize.ts";
import { type Layout, memoizeByLayout } from "../otlp/layout.ts";
import { wordsOfKey } from "../runs/attribute-limit.ts";
import type { AttributeNames } from "./fields/names.ts";

/** A `custom` key is the application's own. A `standard` or `url` key belongs to a convention or an instrumentation. */
export type KeyClass = "excluded" | "custom" | "standard" | "url";

const words = (text: string): Set<string> => new Set(text.trim().split(/\s+/));

// In these three lists, a name also covers every attribute under it.

/** These have a column in `runs` or `steps`, or only describe the record's own format. */
const REDUNDANT = words(`
  runlight service.name service.version deployment.environment exception event.name event.sequence event.timestamp
  gen_ai.operation gen_ai.usage gen_ai.aggregated_usage gen_ai.response gen_ai.tool gen_ai.event
  openinference input output llm.token_count llm.input_messages llm.output_messages ai.usage ai.response ai.operationId
  traceloop.span mastra.span litellm.cost logfire langfuse.internal langfuse.observation
  mlflow.traceRequestId mlflow.spanType mlflow.spanLogLevel mlflow.message mlflow.llm langsmith.span.kind spring.ai.kind
  sentry.op span.type span.level`);

/** These can quote a user or a model, and a run is kept far longer than content. */
const QUOTING = words(`
  url.query url.fragment db.statement db.query.text db.query.parameter graphql.document
  smolagents.task crew_inputs crew_tasks crew_agents formatted_expected_output`);

const STANDARD = words(`
  ai anthropic aws azure client code db error event gcp gen_ai http litellm llm mcp net network openai otel peer rpc server
  thread tool url user_agent`);

/** The last word of a key whose value is free text, as in `crewai.agent.backstory`, `user_message` or `userQuery`. */
const FREE_TEXT = words(`
  answer backstory body comment content description goal input inputs instruction instructions message messages output
  outputs prompt query question reasoning reply stack stacktrace summary text thought traceback`);

/** A flag such as `feature_flag.new_prompt` names the text that it changes, and holds only a variant. */
const FLAGS = words("feature_flag feature_flags flag flags");

function namesFreeText(key: string): boolean {
  const parts = wordsOfKey(key);
  const isText = FREE_TEXT.has(parts.at(-1) ?? "") || FREE_TEXT.has(parts.slice(-2).join(""));
  return isText && !isUnder(FLAGS, key);
}

const URLS = words("url.full url.original http.url http.target http.request.header.referer");

function isUnder(names: Set<string>, key: string): boolean {
  for (let dot = key.indexOf("."); dot !== -1; dot = key.indexOf(".", dot + 1)) {
    if (names.has(key.slice(0, dot))) return true;
  }
  return names.has(key);
}

function classify(key: string, readByDialect: Set<string>): KeyClass {
  // A filter splits at its first `=`, so it could not name such a key.
  if (key === "" || key.includes("=") || readByDialect.has(key) || isUnder(REDUNDANT, key)) return "excluded";
  if (isContent(key) || isErrorText(key) || isUnder(QUOTING, key) || namesFreeText(key)) return "excluded";
  if (URLS.has(key)) return "url";
  return isUnder(STANDARD, key) ? "standard" : "custom";
}

/** Lists the keys of a layout that are not excluded. */
type Classifier = (layout: Layout) => { key: string; keyClass: KeyClass }[];

const classifiers = new WeakMap<AttributeNames, Classifier>();

/** The classifier for one dialect. It also excludes what that dialect reads, such as `cost_usd` in Claude Code's events. */
export function keyClassifier(names: AttributeNames): Classifier {
  let classifier = classifiers.get(names);
  if (!classifier) {
    // The status of the request that started a run is not the status of any of its steps.
    const readByDialect = new Set(Object.values({ ...names, httpStatus: [] }).flat());
    const classified = memoizeByName((key) => ({ key, keyClass: classify(key, readByDialect) }));
    classifier = memoizeByLayout((keys) => keys.map(classified).filter(({ keyClass }) => keyClass !== "excluded"));
    classifiers.set(names, classifier);
  }
  return classifier;
}
