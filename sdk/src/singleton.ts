/**
 * A process may load the SDK several times: as ESM and as CommonJS, or once in a bundle and once by `--import`. The
 * first copy does the work for all, so there is one hook, one queue and one current run. The copies may be of different
 * releases, so the global key and the names in `own` must not change.
 */

import { installFallbackProvider } from "./bridge/fallback-provider.ts";
import { spanProcessor } from "./bridge/span-processor.ts";
import { bedrockMiddleware } from "./calls/bedrock.ts";
import { hookFetch } from "./calls/fetch.ts";
import { ApprovalRefusedError, LimitError, SchemaError, ToolNotAllowedError } from "./errors.ts";
import { flush } from "./flush.ts";
import { aiSdkTelemetry } from "./frameworks/ai-sdk-7.ts";
import { hookFrameworks } from "./frameworks/hooks.ts";
import { langGraphHandler } from "./frameworks/langgraph.ts";
import { instrumentOpenAiAgents } from "./frameworks/openai-agents.ts";
import { interceptor } from "./interceptor.ts";
import { configure, isDisabled } from "./settings.ts";
import { feedback } from "./steps/feedback.ts";
import { route } from "./steps/route.ts";
import { run } from "./steps/run.ts";
import { tool } from "./steps/tool.ts";
import { verify } from "./steps/verify.ts";
import { safely } from "./warn.ts";

let isRegistered = false;

function register(): void {
  if (isRegistered || (isDisabled() && interceptor.isLive)) return;
  isRegistered = true;
  safely(hookFetch);
  safely(installFallbackProvider);
  hookFrameworks();
}

const own = {
  ...{ register, configure, flush, spanProcessor, bedrockMiddleware },
  ...{ aiSdkTelemetry, instrumentOpenAiAgents, langGraphHandler },
  ...{ run, tool, route, verify, feedback },
  ...{ ApprovalRefusedError, LimitError, SchemaError, ToolNotAllowedError },
};

const KEY = Symbol.for("@runlight/sdk.1");
if (!(KEY in globalThis)) Object.defineProperty(globalThis, KEY, { value: own });

export const sdk: typeof own = Reflect.get(globalThis, KEY);
