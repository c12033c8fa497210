import type { ErrorReport } from "../../../src/contract/error-classes.ts";
import type { HostedToolUses, TokenUsage } from "../../../src/contract/usage.ts";
import type { Part, TextPart, ToolCallPart } from "./messages.ts";

export type Usage = TokenUsage;

/** Adds the parts of a count. It is unknown if its main part is. */
export const total = (main: number | undefined, ...others: (number | undefined)[]): number | undefined =>
  typeof main === "number" ? others.reduce<number>((sum, other) => sum + (other ?? 0), main) : undefined;

/** Leaves out the tools that were not used, and is undefined if none was. */
export function usesOf(counts: Record<string, number | undefined>): HostedToolUses | undefined {
  const used = Object.entries(counts).filter(([, count]) => typeof count === "number" && count > 0);
  return used.length > 0 ? (Object.fromEntries(used) as HostedToolUses) : undefined;
}

/** One of a reply's alternative answers. A stream fills its parts piece by piece, each under a key of the API's own. */
export class Choice {
  readonly parts = new Map<string | number, Part>();
  finishReason: string | undefined;

  add(parts: Part[]): void {
    for (const part of parts) this.parts.set(`whole ${this.parts.size}`, part);
  }

  append(key: string | number, type: TextPart["type"], piece: string | null | undefined): void {
    if (!piece || typeof piece !== "string") return;
    const part = this.parts.get(key);
    if (part && "content" in part) part.content += piece;
    else this.parts.set(key, { type, content: piece });
  }

  appendArguments(key: string | number, piece: string | undefined): void {
    const part = this.parts.get(key);
    if (part?.type !== "tool_call" || !piece) return;
    part.arguments = typeof part.arguments === "string" ? part.arguments + piece : piece;
  }
}

/** What a provider has answered so far. */
export class Reply {
  id: string | undefined;
  model: string | undefined;
  usage: Usage = {};
  serviceTier: string | undefined;
  hostedTools: HostedToolUses | undefined;
  billedUsd: number | undefined;
  /** How long the provider worked, by its own clock, which counts whole seconds. */
  workSeconds: number | undefined;
  /** An id that the loop's next request will carry, where the reply is no answer and asks for no tool either. */
  continuation: string | undefined;
  /** An error inside a reply whose status was 200. */
  failure: ErrorReport | undefined;
  /** The provider said that it was done, so a stream that stops now was not cut. */
  complete = false;
  readonly choices = new Map<number, Choice>();

  choice(index = 0): Choice {
    const known = this.choices.get(index);
    if (known) return known;
    const choice = new Choice();
    this.choices.set(index, choice);
    return choice;
  }

  finish(reason: string | null | undefined, index = 0): void {
    if (!reason) return;
    this.choice(index).finishReason = reason;
    this.complete = true;
  }

  get hasOutput(): boolean {
    return [...this.choices.values()].some((choice) => choice.parts.size > 0);
  }

  get toolCalls(): ToolCallPart[] {
    const calls: ToolCallPart[] = [];
    for (const { parts } of this.choices.values()) {
      for (const part of parts.values()) if (part.type === "tool_call") calls.push(part);
    }
    return calls;
  }
}
