/** The API's replies that show their progress, which the console and the command line both read. */

/** A request asks for progress by accepting this type. The reply then has one JSON object on each line. */
export const PROGRESS_TYPE = "application/x-ndjson";

/** The last line has `result` or `error`. */
export type ProgressLine<Reply> =
  { progress: Reply } | { result: Reply } | { error: { code: number; message: string } };

/** Returns the last line, or undefined if the reply ended before it. */
export async function readProgressLines<Reply>(
  chunks: AsyncIterable<string>,
  onProgress: (soFar: Reply) => void,
): Promise<Exclude<ProgressLine<Reply>, { progress: Reply }> | undefined> {
  let unfinished = "";
  for await (const chunk of chunks) {
    const texts = chunk.split("\n");
    texts[0] = unfinished + texts[0];
    unfinished = texts.pop() ?? "";
    for (const text of texts) {
      const line: ProgressLine<Reply> = JSON.parse(text);
      if (!("progress" in line)) return line;
      onProgress(line.progress);
    }
  }
  return undefined;
}
