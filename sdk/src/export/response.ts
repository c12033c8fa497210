/** What came back for one request, as plain data, so that a worker thread can return it too. */
export interface ExportResponse {
  /** The HTTP status. It is undefined if no response came. */
  status?: number;
  /** The headers, and for gRPC also the trailers. */
  headers: Record<string, unknown>;
  chunks: Uint8Array[];
  /** The code of the error that ended the request, if one did. */
  error?: string;
}

/** A body holds only a count and a message, so what comes after this much is discarded. */
export const MAX_RESPONSE_BYTES = 64 * 1024;

/** The code that Node gives a request whose time is up. */
export const TIMED_OUT = "ABORT_ERR";
