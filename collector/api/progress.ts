import { PassThrough, Readable } from "node:stream";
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
    let lines: PassThrough | undefined;
    const send = (line: ProgressLine<Reply>) => {
      if (!lines) {
        lines = new PassThrough();
        resolve(Readable.toWeb(lines) as ReadableStream);
      }
      if (!lines.destroyed) lines.write(`${JSON.stringify(line)}\n`);
    };
    const fail = (thrown: unknown) => {
      if (!lines) return reject(thrown);
      const error = ApiError.of(thrown);
      onError(error);
      send({ error: { code: error.code, message: error.message } });
    };
    task((progress) => send({ progress }))
      .then((result) => send({ result }), fail)
      .finally(() => lines?.end());
  });
}
