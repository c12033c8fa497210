import { expect, it } from "vitest";
import { inferScopes, NO_SCOPE } from "../../../cli/import/formats/missing-scopes.ts";
import { recordings, runsOf } from "../../support/runs.ts";

const summaryOf = (records) =>
  runsOf(records).map(({ ending, steps }) => [ending, steps.map(({ kind, name, usage }) => [kind, name, usage])]);

const cases = recordings().filter(({ name }) => /langchain|litellm|livekit|pipecat|pydantic|strands/.test(name));

it.each(cases)("$name gives the same steps without its scope", ({ records }) => {
  const spans = records.filter(({ signal }) => signal === "span");
  const bare = spans.map((span) => ({ ...span, scope: NO_SCOPE }));
  inferScopes(bare);
  expect(summaryOf(bare)).toEqual(summaryOf(spans));
});
