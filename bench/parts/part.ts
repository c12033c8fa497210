import type { Flags } from "../flags.ts";
import type { Source } from "../input/conversation.ts";
import type { ExportRequest, LoadSpec } from "../input/load.ts";
import type { Figure } from "../measure/figures.ts";
import type { Runlight } from "../systems/runlight.ts";
import type { System } from "../systems/system.ts";

export interface Bench {
  flags: Flags;
  runlight: System<Runlight>;
  source: Source;
  /** With content and the flags' shape, unless `changes` says otherwise. */
  load(spans: number, changes?: Partial<LoadSpec>): ExportRequest[];
  /** Other runs than `load` gives, for the same database. */
  warmUp(spans: number, changes?: Partial<LoadSpec>): ExportRequest[];
  /** Spans a second with content, stored and labelled. The first part that measures it leaves it here. */
  topRate?: number;
  versions: Record<string, string>;
  /** A note to print under the part's figures. */
  note(text: string): void;
  /** Fails the part, but keeps the figures that it goes on to return. */
  fail(cause: string): void;
}

export interface Part {
  name: string;
  title: string;
  measure(bench: Bench): Promise<Figure[]>;
}
