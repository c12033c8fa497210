/** Frameworks fill in defaults where an agent's or a provider's name is missing. These are treated as no name. */

const DEFAULT_AGENT = /^(?:|invoke_agent|invoke_workflow|agent workflow|openai agent|langgraph|agentexecutor)$/i;
const FRAMEWORK =
  /^(?:langchain|langgraph|llama_?index|strands|autogen|crewai|smolagents|openai[._]agents|gcp\.vertex\.agent|unknown|_OTHER)/i;

export const agentName = (name: string | undefined): string | undefined =>
  name === undefined || DEFAULT_AGENT.test(name) ? undefined : name;

export const providerName = (name: string | undefined): string | undefined =>
  name === undefined || FRAMEWORK.test(name) ? undefined : name;
