import { MAX_DIFFERENCES } from "../../src/diagnosis/differences.ts";

/** Goes under a table of the values that stand out, which holds only the largest differences. */
export const DifferencesLimit = ({ shown }: { shown: number }) =>
  shown >= MAX_DIFFERENCES ? <p class="faint">These are the {shown} largest differences. There may be more.</p> : null;
