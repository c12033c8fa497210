import { RUNLIGHT } from "../../../src/contract/attributes.ts";
import type { ActiveRun } from "../context/active-run.ts";
import type { Scope } from "../context/scope.ts";
import { type Parent, Span } from "../tracing/span.ts";
import type { Framework } from "./framework.ts";

export type Outcome = { value: unknown } | { error: unknown };

/** Bounds each collection of open or paused steps. Only work that never ends gets near it. */
export const MAX_STEPS = 10_000;

export class FrameworkSpan extends Span {
  /** Keeps a model call below this span, even if it carries the result of a tool that another trace requested. */
  readonly isGenAi = true;
  /** Set if the work was over before the span could be ended. */
  endedAt: number | undefined;
  readonly #framework: Framework;

  constructor(framework: Framework, name: string, parent: Parent | undefined) {
    super(name, parent);
    this.#framework = framework;
    this.set(RUNLIGHT.framework, framework.name);
  }

  override end(): void {
    // The parent moves to another trace if it turns out to resume a run.
    this.traceId = this.parent?.traceId ?? this.traceId;
    if (!this.#framework.isLeftToOthers) super.end(this.endedAt);
  }
}

/** An agent or a tool call of a framework, which is the scope of all that happens inside it. */
export abstract class FrameworkStep implements Scope {
  abstract readonly span: FrameworkSpan;
  abstract readonly run: ActiveRun | undefined;
  readonly framework: Framework;
  readonly outer: Scope | undefined;
  /** It is that of the scope around it, so a tool that the application runs after the framework still finds its loop. */
  readonly owner: string;
  isEnded = false;
  /** A span below this one has its trace id, so this one can no longer move to another trace. */
  hasChildren = false;

  constructor(framework: Framework, outer: Scope | undefined) {
    this.framework = framework;
    this.outer = outer;
    this.owner = outer?.owner ?? "";
  }

  markHasChildren(): void {
    for (let step: Scope | undefined = this; step instanceof FrameworkStep; step = step.outer) step.hasChildren = true;
  }
}
