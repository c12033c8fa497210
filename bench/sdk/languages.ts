/** How each SDK's benchmark installs its peers, starts its application and paces its calls. */
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Installation } from "../systems/install.ts";

export interface Pace {
  /** How many calls are made for each short one. */
  share: number;
  /** Calls in a turn, about 10 ms of work. The machine's speed changes within a second, and all must meet the same. */
  turn: number;
  warmUp: number;
}

export interface Language {
  name: string;
  /** By their names in `--peers`. */
  peers: Record<string, readonly [name: string, id: string, version: string]>;
  installation: Installation;
  /** Where the client can be found when there are no peers to install. */
  folderWithoutPeers?: string;
  paces: Record<"short" | "long" | "streamed", Pace>;
  command(instrumentation: string, folder: string): [program: string, ...words: string[]];
  env?: Record<string, string>;
}

const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));
const versionsOf = (peers: Language["peers"]): Record<string, string> =>
  Object.fromEntries(Object.values(peers).map(([, id, version]) => [id, version]));

/** The official instrumentation's later releases need Node 22. */
const NODE_PEERS = {
  otel: ["OpenTelemetry", "@opentelemetry/instrumentation-openai", "0.21.0"],
  openinference: ["OpenInference", "@arizeai/openinference-instrumentation-openai", "4.4.6"],
  openllmetry: ["OpenLLMetry", "@traceloop/instrumentation-openai", "0.27.0"],
} as const;

const NODE_PACKAGES = { openai: "6.49.0", "@opentelemetry/sdk-node": "0.223.3", ...versionsOf(NODE_PEERS) };

export const NODE: Language = {
  name: "Node",
  peers: NODE_PEERS,
  installation: {
    folder: `instrumentations-${Object.values(NODE_PACKAGES).join("-")}`,
    files: { "package.json": JSON.stringify({ dependencies: NODE_PACKAGES }) },
    commands: [["npm", "install", "--ignore-scripts"]],
  },
  folderWithoutPeers: process.cwd(),
  // Node goes on compiling `fetch` and the client for the first few thousand calls of a process.
  paces: {
    short: { share: 1, turn: 10, warmUp: 3500 },
    long: { share: 1 / 10, turn: 4, warmUp: 150 },
    streamed: { share: 1 / 50, turn: 1, warmUp: 40 },
  },
  // Helper threads of the garbage collector spin while they wait for each other, the longer the busier the machine is.
  command: (instrumentation, folder) => [
    process.execPath,
    "--single-threaded-gc",
    pathOf("app.cjs"),
    instrumentation,
    folder,
  ],
};

const PYTHON_PEERS = {
  openinference: ["OpenInference", "openinference-instrumentation-openai", "0.1.81"],
  openllmetry: ["OpenLLMetry", "opentelemetry-instrumentation-openai", "0.62.4"],
} as const;

const PYTHON_PACKAGES = {
  openai: "3.76.1",
  "opentelemetry-sdk": "1.46.2",
  "opentelemetry-exporter-otlp-proto-http": "1.46.2",
  requests: "2.34.2",
  ...versionsOf(PYTHON_PEERS),
};

export const PYTHON: Language = {
  name: "Python",
  peers: PYTHON_PEERS,
  installation: {
    folder: `python-instrumentations-${Object.values(PYTHON_PACKAGES).join("-")}`,
    commands: [
      ["python3", "-m", "venv", "venv"],
      ["venv/bin/python", "-m", "pip", "install", ...Object.entries(PYTHON_PACKAGES).map((pair) => pair.join("=="))],
    ],
  },
  // The first calls import modules and build the client's models, and nothing is compiled after that.
  paces: {
    short: { share: 1, turn: 4, warmUp: 40 },
    long: { share: 1 / 5, turn: 1, warmUp: 5 },
    streamed: { share: 1 / 10, turn: 1, warmUp: 5 },
  },
  command: (instrumentation, folder) => [join(folder, "venv", "bin", "python"), pathOf("app.py"), instrumentation],
  // The SDK comes from the checkout, so that a change needs no new installation.
  env: { PYTHONPATH: pathOf("../../sdk/python/src") },
};
