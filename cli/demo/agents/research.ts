/** An agent that writes market briefs, with sub-agents that read the sources. Its runs have no checks. */
import type { Random } from "../random.ts";
import { type Agent, call, parallel, readTool, type Script, say } from "../script.ts";
import type { IsActive } from "../timeline.ts";

const RESEARCH: Agent = {
  name: "research",
  service: "insights",
  environment: "production",
  release: "0.14.0",
  prompt: "Write a short market brief. Search first, have each source read, and say where every figure is from.",
  models: ["claude-sonnet-4-5"],
  maxTurns: 12,
  tools: {
    web_search: readTool("Searches the web", { query: "string" }, 1100),
    ask_reader: readTool("Has a sub-agent read one page", { url: "string" }, 0),
  },
};

const READER: Agent = {
  ...RESEARCH,
  name: "reader",
  prompt: "Read the page and report its main figure in one sentence.",
  models: ["claude-haiku-4-5"],
  tools: { fetch_page: readTool("Returns a page's text", { url: "string" }, 1400) },
};

const MARKETS = ["trail shoes", "ultralight tents", "rental ski gear", "recycled fleece", "bike bags"];
const SITES = ["trade.example.com", "stats.example.org", "retail.example.net"];

function reading(url: string, market: string, random: Random): Script {
  const fact = `Sales of ${market} grew by ${random.integer(2, 14)}% last year, in a survey of ${random.integer(80, 600)} shops.`;
  const page = `${fact} Most of the growth was online, where prices held steady. Shops expect a slower spring.`;
  const turns = [call("fetch_page", { url }, page), say(fact)];
  const refused = call("fetch_page", { url }, null, { error: "503 Service Unavailable" });
  return { agent: READER, request: `Read ${url}`, turns: random.bool(0.05) ? [refused, ...turns] : turns };
}

export function research(random: Random, isActive: IsActive): Script {
  const market = random.pick(MARKETS);
  const urls = SITES.slice(0, random.integer(2, 3)).map((site) => `https://${site}/${market.replaceAll(" ", "-")}`);
  const readings = urls.map((url) => ({ url, script: reading(url, market, random) }));
  const facts = readings.map(({ url, script }) => `- ${script.turns.at(-1)?.text} (${url})`);
  const brief = `The market for ${market} is growing, mostly online.\n\n${facts.join("\n")}\n\nThe surveys differ in size, so take the range rather than any one figure.`;
  return {
    agent: isActive("researchUpgrade") ? { ...RESEARCH, release: "0.15.0" } : RESEARCH,
    request: `How is the market for ${market} doing?`,
    userId: `user-${random.integer(901, 930)}`,
    turns: [
      call("web_search", { query: `${market} market growth` }, { results: urls }),
      parallel(
        ...readings.map(({ url, script }) =>
          call("ask_reader", { url }, script.turns.at(-1)?.text, { delegate: script }),
        ),
      ),
      random.bool(0.03) ? { ...say(brief.slice(0, 110)), cutOff: true } : say(brief),
    ],
  };
}
