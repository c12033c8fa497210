import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Command } from "commander";
import { errorMessage } from "../../src/input/errors.ts";
import { Client } from "../client.ts";
import { Progress, plural, print, printJson, warn } from "../terminal.ts";

const MAX_PROBLEMS_SHOWN = 50;

export const importCommand = new Command("import")
  .summary("load OTLP files or chat transcripts into the collector")
  .description(
    "Send OTLP files (protobuf, JSON or JSON Lines) or chat transcripts to the collector. Files may be gzipped, and their format is detected from their content.",
  )
  .argument("<file...>", "the files to import, or - for standard input")
  .option("--json", "print the result as JSON: {transcripts, spans, logs, problems}")
  .action(async (files: string[], { json }: { json?: boolean }) => {
    const [{ entriesOf }, { Uploader }] = await Promise.all([
      import("../import/file-entries.ts"),
      import("../import/uploader.ts"),
    ]);
    const client = new Client();
    const progress = new Progress();
    const problems: { place: string; problem: string }[] = [];
    const report = (place: string, problem: string) => {
      if (problems.push({ place, problem }) <= MAX_PROBLEMS_SHOWN) warn(`${place}: ${problem}`);
    };
    const uploader = new Uploader(client, report);
    let transcripts = 0;

    for (const file of files) {
      const source = await open(file).catch((error) => report(file, errorMessage(error)));
      if (!source) continue;
      let entries = 0;
      for await (const { place, isTranscript, records, problem } of entriesOf(source.chunks)) {
        const where = [file, place].filter(Boolean).join(", ");
        entries++;
        if (problem) report(where, problem);
        if (isTranscript) transcripts++;
        for (const record of records) await uploader.add(record, where);
        progress.show(`${file}: ${source.share()}${plural(entries, "item")} read`);
      }
      if (entries === 0) report(file, "the file is empty");
    }
    await uploader.finish();

    const { span: spans, log: logs } = uploader.sent;
    const analysing = setInterval(
      () => progress.show("All data is sent. Waiting for the collector to analyse it…"),
      500,
    );
    await client.post("/api/v1/flush", {}).catch((error) => {
      if (spans + logs > 0) warn(`The collector has the data, but has not analysed it yet: ${errorMessage(error)}`);
    });
    clearInterval(analysing);
    progress.end();

    if (json) printJson({ transcripts, spans, logs, problems });
    else {
      const origin = transcripts > 0 ? `, with ${plural(transcripts, "transcript")}` : "";
      print(`Imported ${plural(spans, "span")} and ${plural(logs, "log record")}${origin}.`);
    }
    if (problems.length > 0) {
      warn(
        `The import had ${plural(problems.length, "problem")}.${problems.length > MAX_PROBLEMS_SHOWN ? " Use --json to list them all." : ""}`,
      );
      process.exitCode = spans + logs > 0 ? 1 : 2;
    }
  });

async function open(file: string): Promise<{ chunks: AsyncIterable<Buffer>; share(): string }> {
  if (file === "-") return { chunks: process.stdin, share: () => "" };
  const stats = await stat(file).catch((error) =>
    Promise.reject(error.code === "ENOENT" ? new Error("no such file") : error),
  );
  if (stats.isDirectory()) throw new Error("this is a folder: name the files in it");
  const chunks = createReadStream(file);
  return { chunks, share: () => (stats.size > 0 ? `${Math.floor((100 * chunks.bytesRead) / stats.size)}%, ` : "") };
}
