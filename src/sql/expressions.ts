/** SQL that the dashboards, the filters of the list of runs and the views must agree on. */

export const all = (...conditions: string[]): string => conditions.join("\n  AND ");

/** Runs are sorted by this. */
export const RUN_HOUR = "toStartOfHour(started_at)";

/** Open, waiting, cancelled and abandoned runs are neither successes nor failures, unless they are known to have failed. */
export const DECIDED = "(failed OR ending = 'normal')";

export const RESULT =
  "multiIf(failed, 'failed', suspect, 'suspect', ending != 'normal', 'undecided', verdict = 'pass', 'passed', 'unchecked')";

const EFFECTS = "arrayFilter(each -> each IN ('missing_effect', 'wrong_value', 'extra_effect'), labels)";
/** What the checks of a run that failed one found. */
export const CHECK_DIFFERENCES = `if(empty(${EFFECTS}), ['plain check'], ${EFFECTS})`;
/** The same for any run. It is empty unless a check failed. */
export const CHECK_DIFFERENCES_IF_FAILED = `if(verdict = 'fail', ${CHECK_DIFFERENCES}, [])`;

export const CALLS = "model_calls + tool_calls";
/** The fewest calls of each band of run lengths. The rollups store the band, so a change needs them computed again. */
export const RUN_LENGTHS = [0, 3, 6, 11, 21, 51];

/** A run's duration without its waits for a person. `greatest` would turn an unknown duration into 0. */
export const WORKING_MS = "if(duration_ms < waiting_ms, 0, duration_ms - waiting_ms)";

/** A percentile's weights must be integers, so they are scaled to keep two decimal places. */
export const INTEGER_WEIGHT = "toUInt64(sample_weight * 100)";

export const FRESH_INPUT = "(input_tokens - ifNull(cached_input_tokens, 0))";
export const REQUESTED_MODELS = "arrayStringConcat(request_models, ' + ')";

export const REQUESTED_MODEL = "if(request_model = '', model, request_model)";
export const CHAIN = "arrayStringConcat(JSONExtract(detail, 'candidates', 'Array(String)'), ' → ')";
export const BY_PERSON = "JSONExtractBool(detail, 'by_person')";

/** The smaller of two values, ignoring a NULL. On older servers, `least` alone is NULL if either value is. */
const leastKnown = (one: string, other: string): string => `least(ifNull(${one}, ${other}), ifNull(${other}, ${one}))`;

/** The remaining share of the request limit or the token limit, whichever is smaller. */
export const HEADROOM = leastKnown("requests_headroom", "tokens_headroom");

/** `isBillable` of `src/runs/billable.ts`, for a model call. */
const billable = (errorClass: string, input: string, output: string, cost: string): string =>
  `(${errorClass} = '' OR ifNull(${input}, 0) + ifNull(${output}, 0) > 0 OR ifNull(${cost}, 0) > 0)`;

/** For a row of steps. */
export const BILLABLE = billable("error_class", "input_tokens", "output_tokens", "cost_usd");

/** For a row of `stored_runs`: an array with an element for each step. Only those of model calls have a meaning. */
export const BILLABLE_STEPS = `arrayMap(
        (class, input, output, cost) -> ${billable("class", "input", "output", "cost")},
        step.error_class, step.input_tokens, step.output_tokens, step.cost_usd)`;
