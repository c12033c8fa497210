/**
 * Watches the application read a stream. The stream stays the same object and is never read ahead, so its bytes,
 * back-pressure, errors and cancellation are the application's own. `text()` and `json()` read through it too.
 */

export interface StreamObserver {
  /** A read has begun. */
  onRead(): void;
  onChunk(bytes: Uint8Array): void;
  /** May throw, and the read then fails with that. */
  onDone(): void;
  onError(error: unknown): void;
  onCancel(): void;
}

type Stream = ReadableStream<Uint8Array>;
type Result = { done?: boolean; value?: ArrayBufferView };
type Method = (...args: unknown[]) => Promise<Result>;

const OBSERVER = Symbol("observer");
const prototypes = new WeakMap<object, object>();

export function observeStream(stream: Stream, observer: StreamObserver): void {
  const base = Object.getPrototypeOf(stream);
  if (!prototypes.has(base)) prototypes.set(base, observedPrototype(base));
  Object.defineProperty(stream, OBSERVER, { value: observer, configurable: true });
  Object.setPrototypeOf(stream, prototypes.get(base) ?? base);
}

function observedPrototype(base: Stream): object {
  type Observed = Stream & { [OBSERVER]: StreamObserver };
  function values(this: Observed, options?: { preventCancel?: boolean }) {
    const iterator = base.values.call(this, options);
    observeReader(iterator, "next", options?.preventCancel ? undefined : "return", this[OBSERVER]);
    return iterator;
  }
  // These three methods read through Node's internals, which cannot be observed. They run on a second stream that pulls
  // from this one with `getReader`.
  const relayed = (name: "pipeTo" | "pipeThrough" | "tee") =>
    function (this: Observed, ...args: unknown[]) {
      return Reflect.apply(base[name], this.locked ? this : relay(this), args);
    };
  const methods = {
    getReader(this: Observed, ...args: unknown[]) {
      const reader = Reflect.apply(base.getReader, this, args);
      observeReader(reader, "read", "cancel", this[OBSERVER]);
      return reader;
    },
    cancel(this: Observed, reason?: unknown) {
      if (!this.locked) this[OBSERVER].onCancel();
      return base.cancel.call(this, reason);
    },
    values,
    [Symbol.asyncIterator]: values,
    pipeTo: relayed("pipeTo"),
    pipeThrough: relayed("pipeThrough"),
    tee: relayed("tee"),
  };
  return Object.setPrototypeOf(methods, base);
}

function observeReader(reader: object, read: string, cancel: string | undefined, observer: StreamObserver): void {
  const methods = reader as Record<string, Method>;
  const [readNext, stop] = [methods[read], methods[cancel ?? ""]] as [Method, Method];
  const onResult = (result: Result) => {
    const { done, value } = result;
    if (value?.byteLength) observer.onChunk(bytesOf(value));
    if (done) observer.onDone();
    return result;
  };
  const onFailure = (error: unknown) => {
    // Releasing the lock fails a pending read, but not the stream.
    if ((error as NodeJS.ErrnoException | undefined)?.code !== "ERR_INVALID_STATE") observer.onError(error);
    throw error;
  };
  methods[read] = (...args) => {
    observer.onRead();
    return readNext.apply(reader, args).then(onResult, onFailure);
  };
  if (!cancel) return;
  methods[cancel] = (...args) => {
    observer.onCancel();
    return stop.apply(reader, args);
  };
}

/** A reader that brings its own buffer may bring any kind of view. */
const bytesOf = (view: ArrayBufferView): Uint8Array =>
  view instanceof Uint8Array ? view : new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

function relay(source: Stream): Stream {
  const reader = source.getReader();
  return new ReadableStream({
    type: "bytes",
    async pull(controller) {
      let result = await reader.read();
      while (result.value?.byteLength === 0) result = await reader.read();
      // A byte stream takes over the buffer that it is given, which another chunk may share.
      if (!result.done) return controller.enqueue(new Uint8Array(result.value));
      controller.close();
      controller.byobRequest?.respond(0);
    },
    cancel: (reason) => reader.cancel(reason),
  });
}
