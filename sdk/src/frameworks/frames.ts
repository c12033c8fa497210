/**
 * Some frameworks report that a step has begun, but give no way to wrap it, and do not report what it returned or
 * threw. They do run each step through a method that sets their own asynchronous context. This file makes each call of
 * such a method a frame, to which a callback inside it can attach a scope.
 */
import { AsyncLocalStorage } from "node:async_hooks";
import { addScopeFinder, type Scope } from "../context/scope.ts";
import { isThenable } from "../steps/maybe-async.ts";
import { safely } from "../warn.ts";
import type { Outcome } from "./step.ts";

const frames = new AsyncLocalStorage<Frame>();
const observed = new WeakSet<object>();

const scopeOfFrame = (): Scope | undefined => frames.getStore()?.scope;

export class Frame {
  /** A frame begins with the scope of the frame around it. */
  scope: Scope | undefined = scopeOfFrame();
  #result: { value: unknown } | undefined;
  #listener: ((outcome: Outcome) => void) | undefined;

  /** Only a frame with a listener gets a handler on its promise, because a handler hides an unhandled rejection. */
  onSettled(listener: (outcome: Outcome) => void): void {
    this.#listener = listener;
    if (this.#result) this.returned(this.#result.value);
  }

  returned(value: unknown): void {
    const listener = this.#listener;
    this.#result = listener ? undefined : { value };
    if (!listener || !isThenable(value)) return;
    value.then(
      (value) => safely(() => listener({ value })),
      (error) => safely(() => listener({ error })),
    );
  }
}

export const currentFrame = (): Frame | undefined => frames.getStore();

/** Makes each later call of the method a frame. */
export function frameCallsOf<Name extends string>(target: Record<Name, (...args: never[]) => unknown>, name: Name) {
  if (observed.has(target)) return;
  observed.add(target);
  addScopeFinder(scopeOfFrame);
  const original = target[name];
  target[name] = function (this: unknown, ...args) {
    const frame = new Frame();
    const result = frames.run(frame, () => original.apply(this, args));
    frame.returned(result);
    return result;
  };
}
