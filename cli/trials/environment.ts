import { RUNLIGHT } from "../../src/contract/attributes.ts";
import type { Task } from "./task-file.ts";

/** Linux cannot start a process with a much longer variable. A larger task is passed on standard input only. */
const MAX_VARIABLE_BYTES = 100_000;

const pairsOf = ({ OTEL_RESOURCE_ATTRIBUTES: text = "" }: NodeJS.ProcessEnv): string[] =>
  text.split(",").filter((pair) => pair.includes("="));
const keyOf = (pair: string): string => pair.slice(0, pair.indexOf("=")).trim();

/** Returns the release that the caller's OTEL_RESOURCE_ATTRIBUTES names, if any. */
export function inheritedRelease(env: NodeJS.ProcessEnv): string | undefined {
  const find = (key: string) => pairsOf(env).findLast((pair) => keyOf(pair) === key);
  const pair = find(RUNLIGHT.release) ?? find("service.version");
  const value = pair?.slice(pair.indexOf("=") + 1).trim();
  return (value && new URLSearchParams(`v=${value.replace(/[+&]/g, encodeURIComponent)}`).get("v")) || undefined;
}

interface Trial {
  url: string;
  release: string;
  task: Task;
  number: number;
}

/** A trial is configured through OpenTelemetry's standard variables, so the agent needs no Runlight SDK. */
export function trialEnvironment(env: NodeJS.ProcessEnv, { url, release, task, number }: Trial): NodeJS.ProcessEnv {
  const own = {
    [RUNLIGHT.source]: "trial",
    [RUNLIGHT.release]: release,
    [RUNLIGHT.taskId]: task.id,
    [RUNLIGHT.trial]: number,
  };
  const attributes = [
    ...pairsOf(env).filter((pair) => !Object.hasOwn(own, keyOf(pair))),
    ...Object.entries(own).map(([key, value]) => `${key}=${encodeURIComponent(value)}`),
  ];
  const key = env.RUNLIGHT_API_KEY?.trim();
  const project = env.RUNLIGHT_PROJECT ? `,runlight-project=${encodeURIComponent(env.RUNLIGHT_PROJECT)}` : "";
  const exporter = {
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_PROTOCOL: env.OTEL_EXPORTER_OTLP_PROTOCOL === "http/json" ? "http/json" : "http/protobuf",
    ...(key && { OTEL_EXPORTER_OTLP_HEADERS: `authorization=${encodeURIComponent(`Bearer ${key}`)}${project}` }),
  };
  return {
    ...env,
    // An endpoint that the caller set is kept. It may be a gateway, or another vendor who must not get the API key.
    ...(env.OTEL_EXPORTER_OTLP_ENDPOINT || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ? {} : exporter),
    OTEL_RESOURCE_ATTRIBUTES: attributes.join(","),
    // A trial that a sampler dropped would count as failed. With a CI job's TRACEPARENT, all trials would be one run.
    OTEL_TRACES_SAMPLER: "always_on",
    TRACEPARENT: undefined,
    RUNLIGHT_URL: url,
    RUNLIGHT_TASK: Buffer.byteLength(task.json) <= MAX_VARIABLE_BYTES ? task.json : undefined,
    RUNLIGHT_TASK_ID: task.id,
    RUNLIGHT_TRIAL: String(number),
  };
}
