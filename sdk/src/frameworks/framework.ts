import { warn } from "../warn.ts";

interface Description {
  name: string;
  /** The newest major version whose source the hook was checked against. */
  newestMajor: number;
  /** What the application can do in place of the automatic hook. */
  alternative: string;
  /** Finds the framework's version in the `user-agent` header of a model call. */
  userAgent?: RegExp;
  /** Matches the scope names of other libraries that trace this framework. */
  otherInstrumentations?: RegExp;
}

/** Only the frameworks that the application has loaded. */
const loaded = new Set<Framework>();

/** What the SDK knows about one agent framework in this process. */
export class Framework {
  readonly name: string;
  readonly #description: Description;
  #hasTracedCall = false;
  #hasOtherInstrumentation = false;

  constructor(description: Description) {
    this.name = description.name;
    this.#description = description;
  }

  /**
   * Another instrumentation puts the same work into a trace of its own, so only one of the two may be exported. It is
   * the SDK's, unless the SDK cannot see the model calls.
   */
  get isLeftToOthers(): boolean {
    return this.#hasOtherInstrumentation && !this.#hasTracedCall;
  }

  /** A library with this scope name has begun a span. */
  static noteInstrumentation(scopeName: string): void {
    const framework = Framework.#tracedBy(scopeName);
    if (framework) framework.#hasOtherInstrumentation = true;
  }

  /** Whether the spans of a library repeat what the SDK records. */
  static isRepeatedBy(scopeName: string): boolean {
    const framework = Framework.#tracedBy(scopeName);
    return framework ? framework.#hasTracedCall : false;
  }

  static #tracedBy(scopeName: string): Framework | undefined {
    for (const framework of loaded) if (framework.#description.otherInstrumentations?.test(scopeName)) return framework;
    return undefined;
  }

  markLoaded(): void {
    loaded.add(this);
  }

  recordCall(userAgent: string | null | undefined): void {
    if (!this.#hasTracedCall) this.checkVersion(this.#description.userAgent?.exec(userAgent ?? "")?.[1]);
    this.#hasTracedCall = true;
  }

  checkVersion(version: unknown): void {
    if (Number.parseInt(String(version), 10) > this.#description.newestMajor)
      this.warn(`version ${version} is newer than the SDK knows`);
  }

  warn(reason: string): void {
    const advice = `Update @runlight/sdk, or ${this.#description.alternative}.`;
    warn(this.name, `runs of ${this.name} may be incomplete, because ${reason}. ${advice}`);
  }
}
