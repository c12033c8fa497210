import { StringDecoder } from "node:string_decoder";

/** Takes a body chunk by chunk and hands on each JSON value in it. */
export interface PayloadParser {
  write(bytes: Uint8Array): void;
  /** False if the body was not what its type said. */
  end(): boolean;
}

/** No reply that we could read is this large, and memory must stay bounded. */
const MAX_BYTES = 64 * 1024 * 1024;

const BARE_JSON = /^\{.*/ms;
const ERROR_OBJECT = /^\s*\{\s*"error"\s*:\s*\{/;
const MAX_ERROR_LENGTH = 64 * 1024;

export const DONE = Symbol("[DONE]");

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Server-sent events. Every API names an event's type inside its data as well, so only the data is read. */
export function eventParser(emit: (payload: unknown) => void): PayloadParser {
  const decoder = new StringDecoder();
  let rest = "";
  let data = "";

  function line(text: string): void {
    if (text.startsWith("data:")) {
      data += text.slice("data:".length);
    } else if (text === "" || text === "\r") {
      if (data) emit(data.length < 10 && data.trim() === "[DONE]" ? DONE : parse(data));
      data = "";
    }
  }

  return {
    write(bytes) {
      const text = decoder.write(bytes);
      // Gemini breaks off a stream with an error as bare JSON.
      if (text.includes('"error"')) emit(parse(BARE_JSON.exec(rest + text)?.[0] ?? "null"));
      let start = 0;
      for (let end = text.indexOf("\n"); end !== -1; end = text.indexOf("\n", start)) {
        line(rest + text.slice(start, end));
        rest = "";
        start = end + 1;
      }
      rest += text.slice(start);
      if (rest.length + data.length > MAX_BYTES) rest = data = "";
    },
    end() {
      line(rest);
      line("");
      return true;
    },
  };
}

/** One JSON value, or an array of them, which is how Gemini streams when it is not asked for events. */
export function jsonParser(emit: (payload: unknown) => void, isStream: boolean): PayloadParser {
  const decoder = new StringDecoder();
  let text: string | undefined = "";
  return {
    write(bytes) {
      text = text !== undefined && text.length < MAX_BYTES ? text + decoder.write(bytes) : undefined;
      // A client that asked for a stream stops reading at an error, so the end would never be seen.
      if (isStream && text && text.length < MAX_ERROR_LENGTH && ERROR_OBJECT.test(text)) emit(parse(text));
    },
    end() {
      if (text === undefined) return true;
      const value = parse(withoutVectors(text.trimStart()));
      for (const payload of Array.isArray(value) ? value : [value]) emit(payload);
      return value !== undefined;
    },
  };
}

/** Parsing an embedding's numbers a second time would cost more than all the rest of the span. */
function withoutVectors(json: string): string {
  if (json.length < 4096 || !json.includes('"embedding"')) return json;
  return json.replace(/"embedding":\s*(?:\[[^[\]"]*\]|"[^"\\]*")/g, '"embedding":0');
}
