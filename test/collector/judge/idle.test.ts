import { Registry } from "prom-client";
import { expect, test, vi } from "vitest";
import { Judge } from "../../../collector/judge/judge.ts";
import { Activity } from "../../../collector/runtime/activity.ts";
import { judgeSchema } from "../../../src/judge/settings.ts";

test.each([
  ["leaves the database of a project alone until something happens in it", 0],
  ["looks for runs after the project's first activity", 1],
])("the judge %s", async (_, signs) => {
  const activity = new Activity();
  if (signs > 0) activity.note();
  const database = vi.fn(() => Promise.reject(new Error("no database")));
  const judge = new Judge({
    settings: judgeSchema.parse({ url: "https://example.com/v1", model: "gpt-5-mini" }),
    config: { prices: [] },
    storage: { database },
    registry: new Registry(),
    activity,
  });
  judge.start();
  await judge.stop();
  expect(database).toHaveBeenCalledTimes(signs);
});
