import type { ProgressLine } from "../../src/input/progress-lines.ts";
import { ApiError } from "../http/api-error.ts";

/**
 * Runs `task`, and returns the stream of its reports and its result. An error before the first report is thrown, so
 * that a bad request keeps its HTTP status. A later one goes to `onError` and becomes the last line.
 */
export function streamProgress<Reply>(
  task: (report: (soFar: Reply) => void) => Promise<Reply>,
  onError: (error: ApiError) => void,
): Promise<ReadableStream> {
  return new Promise((resolve, reject) => {
    let hasBegun = false;
    /** Absent once the caller has left, because writing to a cancelled stream throws. */
    let controller: ReadableStreamDefaultController | undefined;
    const lines = new ReadableStream({
      start(given) {
        controller = given;
      },
      cancel() {
        controller = undefined;
      },
    });
    const send = (line: ProgressLine<Reply>) => {
      hasBegun = true;
      controller?.enqueue(Buffer.from(`${JSON.stringify(line)}\n`));
      resolve(lines);
    };
    const fail = (thrown: unknown) => {
      if (!hasBegun) return reject(thrown);
      const error = ApiError.of(thrown);
      onError(error);
      send({ error: { code: error.code, message: error.message } });
    };
    task((progress) => send({ progress }))
      .then((result) => send({ result }))
      .catch(fail)
      .finally(() => controller?.close());
  });
}
