import { memoizeByPrompt } from "../../runs/memoize-prompt.ts";
import type { Run } from "../../runs/run.ts";
import type { Step } from "../../runs/step.ts";
import { decodeText } from "../text/matching.ts";

/** A prompt, message or tool result that the model could read. */
export interface RunText {
  step: Step;
  position: number;
  /** `history` is a tool result from before the run. */
  from: "system" | "user" | "model" | "tool" | "history";
  text: string;
  lowerCase?: string;
}

/** All searches together may read the run's text this many times, which keeps the time linear in the run's size. */
const MAX_SEARCH_PASSES = 200;

const promptInLowerCase = memoizeByPrompt((prompt) => prompt.toLowerCase());

/** All the texts of a run in order, for finding where a value came from. */
export class RunTexts {
  readonly all: RunText[] = [];
  #searchBudget = 0;

  constructor(run: Run) {
    const first = run.steps.find(({ kind }) => kind === "model");
    for (const [position, step] of run.steps.entries()) {
      const add = (from: RunText["from"], text: string | null | undefined): void => {
        if (!text) return;
        // An earlier tool result precedes the model call whose input contains it.
        const at = from === "history" ? position - 1 : position;
        const isResult = from === "tool" || from === "history";
        this.all.push({ step, position: at, from, text: isResult ? decodeText(text) : text });
        this.#searchBudget += MAX_SEARCH_PASSES * (text.length + 100);
      };
      if (step.kind === "tool") add("tool", step.result ?? step.error?.message);
      else if (step.kind === "retrieval") add("tool", step.output);
      else if (step.kind === "other") add("model", step.output);
      else if (step.kind === "agent" && !step.parentId && !first?.parentId) add("user", step.input);
      if (step.kind !== "model") continue;
      for (const message of step.input ?? []) {
        if (message.role === "system") add("system", message.text);
        // A sub-agent's task is not trusted as the user's: a model wrote it, and may have copied what it read.
        else if (message.role === "user") add(step.agent === first?.agent ? "user" : "model", message.text);
        else if (message.role === "assistant") add("model", message.text);
        else if (step === first) add("history", message.text);
      }
      add("model", step.output?.text);
    }
  }

  /**
   * Finds the first text, up to a position, that contains a lower-case value. Returns null if there is none, and
   * undefined if the search budget is used up.
   */
  find(value: string, until: number, accepts: (entry: RunText) => boolean): RunText | null | undefined {
    for (const entry of this.all) {
      if (entry.position > until) break;
      this.#searchBudget -= 100;
      if (this.#searchBudget < 0) return undefined;
      if (!accepts(entry)) continue;
      this.#searchBudget -= entry.text.length;
      entry.lowerCase ??= entry.from === "system" ? promptInLowerCase(entry.text) : entry.text.toLowerCase();
      if (entry.lowerCase.includes(value)) return entry;
    }
    return null;
  }
}
