/**
 * Splits a large trace into groups of records that can be assembled separately, one group for each declared run. It
 * works on an index of the trace, which has each record's place in the tree and none of its content.
 *
 *     const split = new TraceSplit(traceId, entries);
 *     const records = split.withAncestors([split.groups.get("job-7")]);
 */

import { inheritedRunId } from "./tree.ts";

/** What the index knows about one record. */
export interface IndexEntry {
  recordId: string;
  /** The parent span, or the span that a log record was written in. */
  parentId: string;
  /** The kind of its observation, or `""` if it was stored without one. */
  kind: string;
  isLog: boolean;
  /** The `runlight.run.id` of the record or of its resource. */
  runId: string;
  /** The span itself carries `runlight.run.id`. */
  opensRun: boolean;
  /** The run that a linked annotation names. */
  targetRunId: string;
  /** The model response that a score names. */
  targetResponseId: string;
  /** It is no step and has no children, as a database query in a tool is. */
  isNonStepLeaf: boolean;
  /** It arrived after the last analysis. */
  isNew: boolean;
}

export interface RunGroup {
  /** The id of the declared run. The group of all other records has the trace's id. */
  id: string;
  entries: IndexEntry[];
  /** Some of its steps were left out. */
  truncated: boolean;
}

export interface GroupLimits {
  records: number;
  /** The limit for non-step leaves. They are counted apart, so that they never crowd out a step. */
  leaves: number;
}

/** What some groups, loaded together, can say about the runs of their trace. */
export interface RunScope {
  /** Whether the groups are responsible for this run. Others may appear in part, because they enclose one of their own. */
  hasRun(runId: string): boolean;
  isTruncated(runId: string): boolean;
  /** The run may lie wholly in the part that was cut off, so its absence does not show that it is gone. */
  mayOmit(runId: string): boolean;
}

const isPrompt = ({ kind, isLog }: IndexEntry): boolean => kind === "agent" && isLog;

/** What a record inherits from the spans above it. */
interface Ancestry {
  runId: string;
  hasNewAncestor: boolean;
}

export class TraceSplit {
  /** The group with the trace's id always exists, even if it is empty. */
  readonly groups = new Map<string, RunGroup>();
  /** Scores that name a model response and are outside any run. They belong to whichever group has that response. */
  readonly scoresByResponse = new Map<string, IndexEntry[]>();
  /** The groups that a new record belongs to, or that it has moved other records into or out of. */
  readonly changedGroups = new Set<string>();
  readonly #traceId: string;
  readonly #byId = new Map<string, IndexEntry>();

  /** Where a group has more entries than the limits allow, it keeps the first ones. */
  constructor(traceId: string, entries: IndexEntry[], limits: GroupLimits) {
    this.#traceId = traceId;
    for (const entry of entries) this.#byId.set(entry.recordId, entry);
    const ancestries = this.#ancestries(entries);
    const declared = new Set(Array.from(ancestries.values(), ({ runId }) => runId).filter(Boolean));
    const hasPrompts = entries.some(isPrompt);
    const agentSpans = entries.filter(({ kind, isLog }) => kind === "agent" && !isLog);
    // A trace's only run also owns the checks outside it. Without agent spans, a coding agent's log events make their
    // runs by time alone.
    const isOneGroup = declared.size <= 1 || (hasPrompts && agentSpans.length === 0);
    for (const id of [traceId, ...(isOneGroup ? [] : declared)])
      this.groups.set(id, { id, entries: [], truncated: false });
    // The first agent span ends the runs that the prompts made.
    if (hasPrompts && !isOneGroup && agentSpans.every(({ isNew }) => isNew))
      for (const id of this.groups.keys()) this.changedGroups.add(id);

    const leafCounts = new Map<RunGroup, number>();
    for (const entry of entries) {
      // Assembly ignores prompts beside agent spans, but would make a run of one in a group that has no such span.
      if (!isOneGroup && isPrompt(entry)) continue;
      const { runId, hasNewAncestor } = ancestries.get(entry) as Ancestry;
      if (entry.targetResponseId && !entry.targetRunId && !runId && !isOneGroup) {
        this.#addScore(entry);
        continue;
      }
      const group = this.groupOf(entry.targetRunId || runId);
      if (entry.isNew || hasNewAncestor) this.changedGroups.add(group.id);
      // Until its ancestors arrived, the record was in its resource's run or in the trace's own.
      if (hasNewAncestor) this.changedGroups.add(traceId).add(this.groupOf(entry.runId).id);

      const leaves = leafCounts.get(group) ?? 0;
      if (entry.isNonStepLeaf ? leaves < limits.leaves : group.entries.length - leaves < limits.records) {
        group.entries.push(entry);
        if (entry.isNonStepLeaf) leafCounts.set(group, leaves + 1);
      } else if (!entry.isNonStepLeaf) {
        group.truncated = true;
      }
    }
  }

  /** The group that yields this run. */
  groupOf(runId: string): RunGroup {
    return this.groups.get(runId) ?? (this.groups.get(this.#traceId) as RunGroup);
  }

  /** `isIndexTruncated` says that the trace has more steps than the entries hold. */
  scopeOf(groups: RunGroup[], isIndexTruncated: boolean): RunScope {
    const byId = new Map(groups.map((group) => [group.id, group]));
    // A run that the index does not know may lie past the index's limit, and must then keep its stored row.
    const groupOf = (runId: string) =>
      byId.get(isIndexTruncated && this.groups.size > 1 ? runId : this.groupOf(runId).id);
    const isTruncated = (runId: string) => isIndexTruncated || groupOf(runId)?.truncated === true;
    return {
      hasRun: (runId) => groupOf(runId) !== undefined,
      isTruncated,
      // Only the one group of an unsplit trace yields runs with ids other than its own.
      mayOmit: (runId) => this.groups.size === 1 && runId !== this.#traceId && isTruncated(runId),
    };
  }

  /** Returns the ids of the groups' records and of all spans above them. */
  withAncestors(groups: RunGroup[]): string[] {
    const ids = new Set<string>();
    for (const { entries } of groups) {
      for (const own of entries) {
        let entry: IndexEntry | undefined = own;
        for (; entry && !ids.has(entry.recordId); entry = this.#byId.get(entry.parentId)) ids.add(entry.recordId);
      }
    }
    return [...ids];
  }

  #addScore(entry: IndexEntry): void {
    const scores = this.scoresByResponse.get(entry.targetResponseId);
    if (scores) scores.push(entry);
    else this.scoresByResponse.set(entry.targetResponseId, [entry]);
  }

  /** It uses no recursion, because a chain of parents can be as long as the trace. */
  #ancestries(entries: IndexEntry[]): Map<IndexEntry, Ancestry> {
    const ancestries = new Map<IndexEntry, Ancestry>();
    const top: Ancestry = { runId: "", hasNewAncestor: false };
    for (const first of entries) {
      const chain: IndexEntry[] = [];
      let entry: IndexEntry | undefined = first;
      // An entry is marked as it is visited, which also ends the walk in a cycle of parents.
      for (; entry && !ancestries.has(entry); entry = this.#byId.get(entry.parentId)) {
        ancestries.set(entry, top);
        chain.push(entry);
      }
      for (const child of chain.reverse()) {
        const above = (entry && ancestries.get(entry)) ?? top;
        const hasNewAncestor = above.hasNewAncestor || entry?.isNew === true;
        ancestries.set(child, { runId: inheritedRunId(above.runId, child.runId, child.opensRun), hasNewAncestor });
        entry = child;
      }
    }
    return ancestries;
  }
}
