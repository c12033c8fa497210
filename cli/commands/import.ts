import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Command } from "commander";
import { errorMessage } from "../../src/input/errors.ts";
import { Client } from "../client.ts";
import type { Reading } from "../import/formats/format.ts";
import { Progress, plural, print, printJson, warn } from "../terminal.ts";

const MAX_PROBLEMS_SHOWN = 50;
const FORMATS_HELP = `
Formats:
  OTLP            protobuf, JSON or JSON Lines, and the Collector's file exporter
  Tempo, Grafana  a trace from Tempo's API, Grafana's download, or its data frames
  Jaeger, Zipkin  the JSON of their UI or API
  Python          what OpenTelemetry's console exporters print: spans and log records
  Phoenix         its download, its API, or its client's table as CSV or JSON
  Langfuse        a trace's download, its API, or observations as CSV, JSON or JSON Lines
  Transcripts     a conversation in OpenAI's chat messages on each line`;

export const importCommand = new Command("import")
  .summary("load traces from OTLP files or other tools' exports, or chat transcripts")
  .description(
    "Send files to the collector. Their format is detected from their content, and they may be compressed with gzip or zstd.",
  )
  .argument("<file...>", "the files to import, or - for standard input")
  .option("--service <name>", "the service of records that name none, such as those from Phoenix")
  .option("--json", "print the result as JSON: {transcripts, spans, logs, problems}")
  .addHelpText("after", FORMATS_HELP)
  .action(async (files: string[], { json, service }: { json?: boolean; service?: string }) => {
    const [{ entriesOf }, { createFormats }, { Uploader }] = await Promise.all([
      import("../import/file-entries.ts"),
      import("../import/formats/formats.ts"),
      import("../import/uploader.ts"),
    ]);
    const client = new Client();
    const progress = new Progress();
    const problems: { place: string; problem: string }[] = [];
    const report = (place: string, problem: string) => {
      if (problems.push({ place, problem }) <= MAX_PROBLEMS_SHOWN) warn(`${place}: ${problem}`);
    };
    const uploader = new Uploader(client, report);
    const formats = createFormats();
    let transcripts = 0;
    const send = async ({ records, problem, isTranscript }: Reading, place: string) => {
      if (problem) report(place, problem);
      if (isTranscript) transcripts++;
      for (const record of records) {
        if (service && (record.resource.text("service.name") ?? "unknown_service").startsWith("unknown_service"))
          record.resource.set("service.name", service);
        await uploader.add(record, place);
      }
    };

    for (const file of files) {
      const source = await open(file).catch((error) => report(file, errorMessage(error)));
      if (!source) continue;
      let [entries, hasResult] = [0, false];
      for await (const entry of entriesOf(source.chunks, formats)) {
        entries++;
        hasResult ||= entry.records.length > 0 || Boolean(entry.problem || entry.isDeferred);
        await send(entry, [file, entry.place].filter(Boolean).join(", "));
        progress.show(`${file}: ${source.share()}${plural(entries, "item")} read`);
      }
      if (entries === 0) report(file, "the file is empty");
      else if (!hasResult) report(file, "the file holds no spans or log records, and nothing else is imported");
    }
    for (const format of formats) if (format.finish) await send(format.finish(), "the import");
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
