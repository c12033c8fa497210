import { expect, it } from "vitest";
import { TraceSplit } from "../../src/runs/trace-split.ts";

const BLANK = { kind: "model", runId: "", targetRunId: "", targetResponseId: "" };
const entry = (recordId, parentId, fields) => ({ ...BLANK, recordId, parentId, ...fields });
const opener = (runId, parentId, fields) => entry(runId, parentId, { kind: "agent", runId, opensRun: true, ...fields });
const leaf = (recordId, parentId) => entry(recordId, parentId, { kind: "frame", isNonStepLeaf: true });
const split = (entries, limits = { records: 100, leaves: 100 }) => new TraceSplit("trace", entries, limits);
const idsIn = (group) => group.entries.map(({ recordId }) => recordId);

it("never lets spans that are no steps crowd out a step", () => {
  const entries = [opener("a", ""), opener("b", ""), leaf("f1", "a"), leaf("f2", "a"), entry("call", "a")];
  const group = split(entries, { records: 2, leaves: 1 }).groupOf("a");
  expect([idsIn(group), group.truncated]).toEqual([["a", "f1", "call"], false]);
});

it("truncates only the run that has too many steps", () => {
  const { groups } = split([opener("a", ""), entry("1", "a"), entry("2", "a"), opener("b", "")], {
    records: 2,
    leaves: 0,
  });
  expect([...groups.values()].map((group) => [group.id, idsIn(group), group.truncated])).toEqual([
    ["trace", [], false],
    ["a", ["a", "1"], true],
    ["b", ["b"], false],
  ]);
});

it("marks the run of a new record as changed, and the run that a new parent took its children from", () => {
  const others = [opener("b", "root"), entry("root", "", { kind: "frame" })];
  expect([...split([opener("a", "root"), entry("1", "a", { isNew: true }), ...others]).changedGroups]).toEqual(["a"]);
  expect([...split([opener("a", "root", { isNew: true }), entry("1", "a"), ...others]).changedGroups]).toEqual([
    "a",
    "trace",
  ]);
});

const prompt = entry("prompt", "", { kind: "agent", isLog: true });
const event = (runId) => entry(runId, "", { runId, isLog: true });

it("keeps a coding agent's log events together, because only their order makes their runs", () => {
  expect([...split([event("a"), event("b"), prompt]).groups.keys()]).toEqual(["trace"]);
});

it("keeps every declared run whole when a prompt event shares a trace with agent spans", () => {
  const entries = [prompt, opener("a", ""), entry("1", "a"), opener("b", ""), entry("2", "b")];
  const { groups } = split(entries, { records: 2, leaves: 0 });
  expect([...groups.values()].map((group) => [group.id, idsIn(group), group.truncated])).toEqual([
    ["trace", [], false],
    ["a", ["a", "1"], false],
    ["b", ["b", "2"], false],
  ]);
});

it("marks every group as changed when the first agent span joins a coding agent's log events", () => {
  const changed = (...more) => [
    ...split([prompt, event("a"), opener("b", "", { isNew: true }), ...more]).changedGroups,
  ];
  expect(changed()).toEqual(["trace", "a", "b"]);
  expect(changed(opener("c", ""))).toEqual(["b"]);
});

it("does not take a run for gone when it may lie past the cut of the only group", () => {
  const scope = (records, isIndexTruncated) => {
    const result = split([prompt, event("a"), event("b")], { records, leaves: 0 });
    return result.scopeOf([...result.groups.values()], isIndexTruncated);
  };
  expect([scope(2, false), scope(3, true), scope(3, false)].map((one) => one.mayOmit("b"))).toEqual([
    true,
    true,
    false,
  ]);
  expect([scope(2, false).hasRun("b"), scope(2, false).mayOmit("trace")]).toEqual([true, false]);
});

it("follows a chain of 50,000 parents, and survives a cycle", () => {
  const chain = Array.from({ length: 50_000 }, (_, i) => entry(`${i}`, i === 49_999 ? "a" : `${i + 1}`));
  const cycle = [entry("x", "y"), entry("y", "x")];
  const result = split([...chain, opener("a", ""), opener("b", ""), ...cycle], { records: 100_000, leaves: 0 });
  expect(result.groupOf("a").entries).toHaveLength(50_001);
  expect(result.withAncestors([result.groupOf("trace")])).toEqual(["x", "y"]);
});
