import { useState } from "preact/hooks";
import type { ChangedProblems, ProblemStatus } from "../../collector/api/schemas/problems.ts";
import { patch } from "../api.ts";

export interface ProblemChange {
  status?: Exclude<ProblemStatus, "regressed">;
  comment?: string;
}

export const STATUS_ACTIONS = [
  { status: "resolved", title: "Resolve", hint: "It is fixed. If a later live run has it, it comes back as regressed" },
  { status: "ignored", title: "Ignore", hint: "Hide it from the unresolved problems, even if it goes on" },
  { status: "open", title: "Reopen", hint: "Put it back among the unresolved problems" },
] as const;

/** Whether setting `status` would change a problem. */
export const changesStatus = (status: ProblemStatus, current: ProblemStatus): boolean =>
  status !== (current === "regressed" ? "open" : current);

/** `save` resolves with whether the change was stored. If it was not, `error` says why. */
export function useStatusChange() {
  const [state, setState] = useState<{ isSaving?: boolean; error?: string }>({});
  const save = async (ids: string[], change: ProblemChange): Promise<boolean> => {
    setState({ isSaving: true });
    try {
      await patch<ChangedProblems>("problems", { ids, ...change });
      setState({});
      return true;
    } catch (error) {
      setState({ error: `The change could not be saved: ${(error as Error).message}` });
      return false;
    }
  };
  return { ...state, save };
}
