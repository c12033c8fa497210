/** Frameworks fill in defaults where an agent's or a provider's name is missing. These are treated as no name. */

const DEFAULT_AGENT = /^(?:|invoke_agent|invoke_workflow|agent workflow|openai agent|langgraph|agentexecutor)$/i;
const FRAMEWORK =
  /^(?:langchain|langgraph|llama_?index|strands|autogen|crewai|smolagents|openai[._]agents|gcp\.vertex\.agent|unknown|_OTHER)/i;

export const agentName = (name: string | undefined): string | undefined =>
  name === undefined || DEFAULT_AGENT.test(name) ? undefined : name;

/** LangChain names a chain after its class unless the application gives it a name. */
export const isGenericChain = (name: string): boolean => name.startsWith("Runnable");

export const providerName = (name: string | undefined): string | undefined =>
  name === undefined || FRAMEWORK.test(name) ? undefined : name;
