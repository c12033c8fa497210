import { builtFile } from "../../collector/runtime/built-files.ts";
import { REPLAY_VARIABLE } from "../../sdk/src/replay/protocol.ts";
import { RUNLIGHT } from "../../src/contract/attributes.ts";

/**
 * These variables are set to a placeholder, for two reasons. Client libraries do not start without a key, although a
 * replay needs none. And if the command does not load the SDK, the provider rejects its calls, so no model response can
 * trigger a real tool.
 */
const PROVIDER_KEYS = [
  "OPENAI_API_KEY",
  "AZURE_OPENAI_API_KEY",
  "AZURE_API_KEY",
  "ANTHROPIC_API_KEY",
  "GEMINI_API_KEY",
  "GOOGLE_GENERATIVE_AI_API_KEY",
  "OPENROUTER_API_KEY",
  "AWS_BEARER_TOKEN_BEDROCK",
];
/** Setting one of these changes how a client behaves, so they are replaced only if they are already set. */
const OPTIONAL_KEYS = ["ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY"];

export interface ReplaySetup {
  folder: string;
  /** The collector that receives the replayed run, if any. */
  url: string | undefined;
  liveModel: boolean;
}

export function replayEnvironment(env: NodeJS.ProcessEnv, { folder, url, liveModel }: ReplaySetup): NodeJS.ProcessEnv {
  const keys = liveModel ? [] : [...PROVIDER_KEYS, ...OPTIONAL_KEYS.filter((name) => env[name])];
  const attributes = (env.OTEL_RESOURCE_ATTRIBUTES ?? "")
    .split(",")
    .filter((pair) => pair.includes("=") && pair.split("=")[0]?.trim() !== RUNLIGHT.source);
  return {
    ...env,
    ...Object.fromEntries(keys.map((name) => [name, "no-key-in-a-replay"])),
    ...(url ? { RUNLIGHT_URL: url } : { OTEL_TRACES_EXPORTER: "none" }),
    OTEL_RESOURCE_ATTRIBUTES: [...attributes, `${RUNLIGHT.source}=replay`].join(","),
    OTEL_TRACES_SAMPLER: "always_on",
    TRACEPARENT: undefined,
    NODE_OPTIONS: `--require ${JSON.stringify(builtFile("player.cjs"))} ${env.NODE_OPTIONS ?? ""}`.trim(),
    [REPLAY_VARIABLE]: folder,
  };
}
