import { expect, test } from "vitest";
import { loadConfig } from "../../../collector/config.ts";
import { configFile } from "../../support/collector.ts";

const judge = { url: "https://example.com/v1", model: "gpt-5-mini", questions: { rude: "Was the agent rude?" } };
const disabling = (label) => ({ agents: { support: { disable: [label] } } });

test.each([true, false])("a policy may turn off the user's own question (serving: %s)", async (notifies) => {
  const load = (content) => loadConfig(configFile(content), { notifies });
  const { policy, projects } = await load({ judge, policy: disabling("rude"), projects: { off: { judge: false } } });
  expect([policy, projects.off.policy]).toEqual([disabling("rude"), disabling("rude")]);
  expect((await load({ projects: { own: { judge, policy: disabling("rude") } } })).projects.own.policy).toEqual(policy);
  await expect(load({ judge, policy: disabling("rdue") })).rejects.toThrow("no label is named rdue");
});
