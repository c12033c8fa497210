import type { Run } from "../../runs/run.ts";
import type { Step } from "../../runs/step.ts";
import { plain } from "../text/matching.ts";

/** A text that the model had before it. */
export interface Source {
  step: Step;
  position: number;
  /** `history` is a tool result from before the run. */
  from: "system" | "user" | "model" | "tool" | "history";
  text: string;
  lower?: string;
}

/** How many times over the run's text may be searched. It keeps a run of thousands of writes linear. */
const PASSES = 200;

/** Everything that was said in a run, in order, for finding where a value came from. */
export class Sources {
  readonly all: Source[] = [];
  #allowance = 0;

  constructor(run: Run) {
    const first = run.steps.find(({ kind }) => kind === "model");
    for (const [position, step] of run.steps.entries()) {
      const add = (from: Source["from"], text: string | null | undefined): void => {
        if (!text) return;
        // History came before the call that carries it.
        const at = from === "history" ? position - 1 : position;
        const isResult = from === "tool" || from === "history";
        this.all.push({ step, position: at, from, text: isResult ? plain(text) : text });
        this.#allowance += PASSES * (text.length + 100);
      };
      if (step.kind === "tool") add("tool", step.result ?? step.error?.message);
      else if (step.kind === "retrieval") add("tool", step.output);
      else if (step.kind === "other") add("model", step.output);
      else if (step.kind === "agent" && !step.parentId && !first?.parentId) add("user", step.input);
      if (step.kind !== "model") continue;
      for (const message of step.input ?? []) {
        if (message.role === "system") add("system", message.text);
        // A sub-agent's task was written by a model, which may be passing on what it read.
        else if (message.role === "user") add(step.agent === first?.agent ? "user" : "model", message.text);
        else if (message.role === "assistant") add("model", message.text);
        else if (step === first) add("history", message.text);
      }
      add("model", step.output?.text);
    }
  }

  /** The first source up to a position that holds a lower-case value. Undefined if searching has become too costly. */
  find(value: string, until: number, accepts: (source: Source) => boolean): Source | null | undefined {
    for (const source of this.all) {
      if (source.position > until) break;
      this.#allowance -= 100;
      if (this.#allowance < 0) return undefined;
      if (!accepts(source)) continue;
      this.#allowance -= source.text.length;
      source.lower ??= source.text.toLowerCase();
      if (source.lower.includes(value)) return source;
    }
    return null;
  }
}
