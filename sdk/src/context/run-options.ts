import { RUNLIGHT } from "../../../src/contract/attributes.ts";

export interface RunOptions {
  agent: string;
  /** Runs of one task are its trials, and are compared with each other. */
  taskId?: string;
  trial?: number;
  userId?: string;
  conversationId?: string;
  release?: string;
  /** Become the run's attributes, by which runs are filtered and grouped, as in `{ "tenant.id": "acme" }`. */
  attributes?: Readonly<Record<string, string | number | boolean | null | undefined>>;
  allowedTools?: readonly string[];
  /** `steps` counts answered model calls. `durationMs` leaves out the wait for approvals. */
  limits?: { steps?: number; tokens?: number; costUsd?: number; durationMs?: number };
  /** Stops the run at a limit or a tool that is not allowed. Without it they are only labelled. */
  enforce?: boolean;
}

export const LIMIT_ATTRIBUTES = {
  steps: RUNLIGHT.limitSteps,
  tokens: RUNLIGHT.limitTokens,
  costUsd: RUNLIGHT.limitCostUsd,
  durationMs: RUNLIGHT.limitDurationMs,
};

export function checkRunArguments(options: RunOptions, work: unknown): void {
  if (typeof options?.agent !== "string" || options.agent === "" || typeof work !== "function") {
    throw new TypeError('run needs an agent\'s name and a function: run({ agent: "support" }, async () => …)');
  }
  for (const [name, value] of Object.entries(options.limits ?? {})) {
    if (!Object.hasOwn(LIMIT_ATTRIBUTES, name))
      throw new TypeError(`run: limits.${name} is not one of ${Object.keys(LIMIT_ATTRIBUTES).join(", ")}`);
    if (value !== undefined && !(typeof value === "number" && value >= 0)) {
      throw new TypeError(`run: limits.${name} must be a number that is not negative`);
    }
  }
  const { attributes = {} } = options;
  if (typeof attributes !== "object" || Symbol.iterator in (attributes ?? {})) {
    throw new TypeError('run: attributes must be an object, such as { "tenant.id": "acme" }');
  }
  if (options.allowedTools !== undefined && !Array.isArray(options.allowedTools)) {
    throw new TypeError("run: allowedTools must be an array of names");
  }
}
