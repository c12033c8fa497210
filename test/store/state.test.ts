import { expect, it } from "vitest";
import { State } from "../../src/store/state.ts";
import { useRecords } from "../support/stored.ts";

const { database } = useRecords();
const stateOf = (name, keepsHistory) => new State(database, { name, keepsHistory });
const values = (entries) => entries.map(({ key, value }) => [key, value]);
const merge = () => database.command("OPTIMIZE TABLE stored_state FINAL");

it.each([true, false])("gives each key's last value, before and after a merge (history: %s)", async (keepsHistory) => {
  const state = stateOf(`latest-${keepsHistory}`, keepsHistory);
  const odd = { text: `it's "\\ \n 返金 ${"x".repeat(300_000)}` };
  await state.write(new Map(["a/1", "a/2", "b/1"].map((key) => [key, { text: "first" }])), "ann");
  await state.set("a/1", odd, "bob");
  await state.delete("a/2", "bob");
  await stateOf("other", keepsHistory).set("a/3", 1, "ann");

  for (const step of [() => {}, merge]) {
    await step();
    expect(values(await state.list("a/"))).toEqual([["a/1", odd]]);
    expect(await state.list()).toHaveLength(2);
    expect(await state.get("a/2")).toBeUndefined();
  }
  const { changedBy, changedAt, ageMs } = await state.get("a/1");
  expect(changedBy).toBe("bob");
  expect(ageMs).toBeGreaterThanOrEqual(0);
  expect(Math.abs(changedAt + ageMs - Date.now())).toBeLessThan(60_000);
});

it("keeps every change of a kind with history, deletions too, and only the last of a kind without", async () => {
  const [kept, replaced] = [stateOf("kept", true), stateOf("replaced", false)];
  for (const state of [kept, replaced]) {
    await state.set("key", "open", "ann");
    await state.delete("key", "bob");
    await state.set("key", "resolved", "ann");
  }
  await merge();
  const changes = async (state) => (await state.history("key")).map(({ value, changedBy }) => [value, changedBy]);
  expect(await changes(kept)).toEqual([
    ["resolved", "ann"],
    [null, "bob"],
    ["open", "ann"],
  ]);
  expect(await changes(replaced)).toEqual([["resolved", "ann"]]);
});

it("lets a change win over one that a node with a fast clock made before it", async () => {
  await database.command(`
    INSERT INTO stored_state (kind, key, version, changed_at, value)
    SELECT 'skewed', 'key', toUnixTimestamp64Micro(now64(6) + INTERVAL 1 HOUR), now64(6), '"earlier"'`);
  const state = stateOf("skewed", false);
  await state.set("key", "later", "ann");
  expect(await state.get("key")).toMatchObject({ value: "later" });
});
