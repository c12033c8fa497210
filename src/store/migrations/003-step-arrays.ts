/** Adds the views `steps_by_run` and `run_times`. It needs no statement, because views are replaced after any migration. */
export const stepArrays = (): string[] => [];
