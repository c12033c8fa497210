import type { Format } from "./format.ts";
import { grafanaFrames } from "./grafana-frames.ts";
import { jaeger } from "./jaeger.ts";
import { createLangfuse } from "./langfuse.ts";
import { otlp } from "./otlp.ts";
import { phoenix } from "./phoenix.ts";
import { pythonConsole } from "./python-console.ts";
import { tempo } from "./tempo.ts";
import { transcript } from "./transcript.ts";
import { zipkin } from "./zipkin.ts";

/** The formats for one import. The first that recognises a value reads it. */
export const createFormats = (): Format[] => [
  otlp,
  transcript,
  tempo,
  grafanaFrames,
  jaeger,
  zipkin,
  pythonConsole,
  phoenix,
  createLangfuse(),
];
