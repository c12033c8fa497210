/**
 * How to run each recipe of docs/frameworks.md. `run` is a shell command, and `files` are written to its folder first.
 * `missing` is what the doctor must report, and `content` the variables without which there must be no content.
 */
import { readFileSync } from "node:fs";
import { codeOf } from "./page.ts";

const app = (name) => readFileSync(new URL(`../fixtures/recipes/${name}`, import.meta.url), "utf8");

const python = (heading, agent, { ownProvider = false, code = codeOf(heading, "python"), ...rest } = {}) => ({
  name: `${heading} (${agent})`,
  heading,
  files: {
    "weather.py": app("weather.py"),
    "main.py": `${ownProvider ? "" : codeOf("Python", "python")}${code}import weather\nweather.${agent}()`,
  },
  run: "python main.py",
  ...rest,
});

const node = (heading, file, rest) => ({
  heading,
  files: { [file]: codeOf(heading, "js") + app(file) },
  run: `node ${file}`,
  ...rest,
});

const aiSdk = (name, packages, setUp = "") => ({
  name,
  heading: "Node.js",
  install: `npm install ${packages} zod "$(npm pack --silent "$RUNLIGHT_CLONE/sdk")"`,
  files: { "main.mjs": codeOf("Node.js", "ts") + setUp + app("ai-sdk.mjs") },
  run: "node main.mjs",
});

const CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT";
const OPT_IN = "OTEL_SEMCONV_STABILITY_OPT_IN";
const ownProvider = true;

export const RECIPES = [
  python("Pydantic AI", "pydantic_ai"),
  python("LangChain and LangGraph", "langgraph"),
  python("OpenAI Agents", "openai_agents"),
  python("Google ADK", "adk", { content: [OPT_IN, CAPTURE] }),
  python("Strands", "strands"),
  python("CrewAI", "crewai"),
  python("smolagents", "smolagents", {
    answer: { calls: [{ name: "final_answer", args: { answer: "Sunny." } }] },
  }),
  python("LlamaIndex", "llama_index"),
  python("The OpenAI client", "chat", { content: [CAPTURE] }),
  python("The OpenAI client", "responses"),
  python("The OpenAI client", "chat", {
    name: "openai-v2, which the page advises against",
    install:
      "pip install openai httpx opentelemetry-instrumentation-openai-v2==2.4b0 opentelemetry-util-genai==0.4b0 opentelemetry-sdk opentelemetry-exporter-otlp-proto-http",
    code: "from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor\nOpenAIInstrumentor().instrument()\n",
    run: `${OPT_IN}=gen_ai_latest_experimental python main.py`,
    content: [CAPTURE],
    missing: ["cached_tokens"],
  }),
  python("The Anthropic client", "anthropic", { content: ["ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE"] }),
  python("OpenInference", "chat"),
  python("OpenInference", "responses"),
  python("OpenLLMetry", "chat", { ownProvider }),
  python("OpenLIT", "chat", { ownProvider }),
  python("Logfire", "chat", { ownProvider }),
  python("Langfuse", "chat", {
    ownProvider,
    code: `${codeOf("Langfuse", "python")}import contextlib, weather\nweather.one_run = contextlib.nullcontext\nweather.chat = observe()(weather.chat)\n`,
  }),
  node("OpenTelemetry for Node.js", "openai.cjs", { content: [CAPTURE], missing: ["cached_tokens"] }),
  node("Mastra", "mastra.mjs"),
  aiSdk("Vercel AI SDK 5", "ai@5 @ai-sdk/openai@2"),
  aiSdk(
    "Vercel AI SDK 7",
    "ai@7 @ai-sdk/openai @ai-sdk/otel",
    `import { OpenTelemetry } from "@ai-sdk/otel";\nimport { registerTelemetry } from "ai";\nregisterTelemetry(new OpenTelemetry());\n`,
  ),
  {
    heading: "LiteLLM proxy",
    files: {
      "weather.py": app("weather.py"),
      "config.yaml": `${codeOf("LiteLLM proxy", "yaml")}model_list: [{ model_name: gpt-4o, litellm_params: { model: openai/gpt-4o } }]`,
    },
    run: `export LITELLM_LOCAL_MODEL_COST_MAP=true LITELLM_MASTER_KEY=sk-recipe-$RANDOM$RANDOM
      litellm --config config.yaml --host 127.0.0.1 --port $FREE_PORT & proxy=$!
      trap 'kill $proxy; wait' EXIT
      curl --silent --retry 120 --retry-delay 1 --retry-connrefused http://127.0.0.1:$FREE_PORT/health/liveliness
      python -c "import weather; weather.chat(base_url='http://127.0.0.1:$FREE_PORT', api_key='$LITELLM_MASTER_KEY')"
      # The proxy does not flush its spans when it is stopped.
      for _ in $(seq 30); do curl --silent $OTEL_EXPORTER_OTLP_ENDPOINT/api/v1/senders | grep '"model":2' && break; sleep 1; done`,
    // The application sends no trace context, so each of its calls is a run.
    runs: 2,
  },
  {
    heading: "Claude Code",
    install: "npm install @anthropic-ai/claude-code",
    run: "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 claude --model claude-haiku-4-5 -p 'Say hello.'",
    usesTool: false,
    content: ["OTEL_LOG_USER_PROMPTS", "OTEL_LOG_TOOL_DETAILS"],
  },
  {
    heading: "Codex CLI",
    install: "npm install @openai/codex",
    files: { ".codex/config.toml": codeOf("Codex CLI", "toml") },
    run: `codex exec --skip-git-repo-check -m gpt-5 -c model_provider=scripted \
      -c "model_providers.scripted={name='scripted', base_url='$OPENAI_BASE_URL'}" 'Say hello.'`,
    usesTool: false,
  },
  {
    heading: "Gemini CLI",
    install: "npm install @google/gemini-cli",
    files: {
      ".gemini/settings.json": JSON.stringify({
        ...JSON.parse(codeOf("Gemini CLI", "json")),
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
      }),
    },
    run: "GEMINI_CLI_TRUST_WORKSPACE=true gemini -m gemini-2.5-flash -p 'Say hello.'",
    usesTool: false,
  },
].map((recipe) => ({ name: recipe.heading, ...recipe }));
