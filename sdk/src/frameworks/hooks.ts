import { safely } from "../warn.ts";
import { aiSdk6Integration } from "./ai-sdk-6.ts";
import { aiSdkTelemetry } from "./ai-sdk-7.ts";
import { hookLangGraph } from "./langgraph.ts";
import { hookOpenAiAgents } from "./openai-agents.ts";

/** This is what the AI SDK's `registerTelemetry` does. Each version ignores the other's integration. */
function hookAiSdk(): void {
  const registry = globalThis as { AI_SDK_TELEMETRY_INTEGRATIONS?: object[] };
  registry.AI_SDK_TELEMETRY_INTEGRATIONS ??= [];
  registry.AI_SDK_TELEMETRY_INTEGRATIONS.unshift(aiSdkTelemetry(), aiSdk6Integration);
}

/** The hooks import no framework, and wait in global variables until one is loaded. */
export function hookFrameworks(): void {
  for (const hook of [hookOpenAiAgents, hookLangGraph, hookAiSdk]) safely(hook);
}
