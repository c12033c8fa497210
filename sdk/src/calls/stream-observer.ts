/**
 * Watches the application read a stream. The stream stays the same object and is never read ahead, so its bytes,
 * back-pressure, errors and cancellation are the application's own. `text()` and `json()` read through it too.
 */

export interface Listener {
  /** A read has begun. */
  reading(): void;
  chunk(bytes: Uint8Array): void;
  /** May throw, and the read then fails with that. */
  done(): void;
  failed(error: unknown): void;
  cancelled(): void;
}

type Stream = ReadableStream<Uint8Array>;
type Result = { done?: boolean; value?: ArrayBufferView };
type Method = (...args: unknown[]) => Promise<Result>;

const LISTENER = Symbol("listener");
const prototypes = new WeakMap<object, object>();

export function tap(stream: Stream, listener: Listener): void {
  const base = Object.getPrototypeOf(stream);
  if (!prototypes.has(base)) prototypes.set(base, tapped(base));
  Object.defineProperty(stream, LISTENER, { value: listener, configurable: true });
  Object.setPrototypeOf(stream, prototypes.get(base) ?? base);
}

function tapped(base: Stream): object {
  type Tapped = Stream & { [LISTENER]: Listener };
  function values(this: Tapped, options?: { preventCancel?: boolean }) {
    const iterator = base.values.call(this, options);
    watch(iterator, "next", options?.preventCancel ? undefined : "return", this[LISTENER]);
    return iterator;
  }
  // These three read by an inner path that cannot be watched, so they get a relay that reads by the open one.
  const relayed = (name: "pipeTo" | "pipeThrough" | "tee") =>
    function (this: Tapped, ...args: unknown[]) {
      return Reflect.apply(base[name], this.locked ? this : relay(this), args);
    };
  const methods = {
    getReader(this: Tapped, ...args: unknown[]) {
      const reader = Reflect.apply(base.getReader, this, args);
      watch(reader, "read", "cancel", this[LISTENER]);
      return reader;
    },
    cancel(this: Tapped, reason?: unknown) {
      if (!this.locked) this[LISTENER].cancelled();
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

function watch(reader: object, read: string, cancel: string | undefined, listener: Listener): void {
  const methods = reader as Record<string, Method>;
  const [readNext, stop] = [methods[read], methods[cancel ?? ""]] as [Method, Method];
  const seen = (result: Result) => {
    const { done, value } = result;
    if (value?.byteLength) listener.chunk(bytesOf(value));
    if (done) listener.done();
    return result;
  };
  const failed = (error: unknown) => {
    // Releasing the lock fails a pending read, but not the stream.
    if ((error as NodeJS.ErrnoException | undefined)?.code !== "ERR_INVALID_STATE") listener.failed(error);
    throw error;
  };
  methods[read] = (...args) => {
    listener.reading();
    return readNext.apply(reader, args).then(seen, failed);
  };
  if (!cancel) return;
  methods[cancel] = (...args) => {
    listener.cancelled();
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
