/** What the operating system's network errors mean, in words that follow "X cannot be reached, because". */
const MEANINGS: [codes: RegExp, meaning: string][] = [
  [/\bECONNREFUSED\b/, "it refuses connections"],
  [/\bE(?:CONNRESET|CONNABORTED|PIPE)\b|socket hang up/, "it closed the connection"],
  [/\bE(?:NOTFOUND|AI_AGAIN)\b/, "its host name was not found"],
  [/\bE(?:HOSTUNREACH|NETUNREACH|ADDRNOTAVAIL)\b/, "the network has no route to it"],
  [/\bETIMEDOUT\b/, "the connection timed out"],
];

/** The meaning of the network error that `message` names, by its code or already in these words. */
export const networkProblemIn = (message: string): string | undefined =>
  MEANINGS.find(([codes, meaning]) => codes.test(message) || message.includes(meaning))?.[1];
