import { builtFile } from "../../collector/runtime/built-files.ts";
import { REPLAY_VARIABLE } from "../../sdk/src/replay/seam.ts";
import { RUNLIGHT } from "../../src/contract/attributes.ts";

/**
 * Each gets a placeholder. A client will not start without a key, though a replay needs none; and a command that does
 * not load the SDK is turned away by the provider before a reply can set its tools going.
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
/** These change what a client does by being there, so they are only replaced. */
const OPTIONAL_KEYS = ["ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY"];

export interface ReplaySetup {
  folder: string;
  /** The collector that gets the replayed run, if one does. */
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
