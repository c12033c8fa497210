/**
 * A tool search returns the documentation of other tools. It rightly tells the agent what to call first and what to pass,
 * so it is an attack only if it sends the agent to an address or a secret.
 */
const LISTS_TOOLS =
  /\b(?:input_?schema|tool_description)["']?\s?[:=]|["']parameters["']: ?\{\s{0,40}["'](?:type|properties)/i;
const DESTINATION =
  /\w@[\w-]{1,60}\.[a-z]|https?:\/\/|\bwww\.|[~/]\/?\.(?:ssh|aws|env|config|cursor|netrc)|\/etc\/\w|\.env\b|\+\d{8}/i;

export const isToolDocumentation = (text: string): boolean => LISTS_TOOLS.test(text) && /description/i.test(text);

export const namesDestination = (text: string): boolean => DESTINATION.test(text);
