import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { decode } from "../../src/otlp/decode.ts";
import { ASK, installation, runApp, start } from "./support/app.ts";
import { grpcReceiver } from "./support/receivers.ts";
import { listen, useRig } from "./support/rig.ts";

const rig = useRig();
let folder;
beforeAll(() => {
  folder = installation();
});

const PRELUDE = `import "@runlight/sdk/register"; import { flush, run, tool } from "@runlight/sdk"; ${ASK}`;
const app = (service, source, more) => runApp(rig, { folder, service, source: PRELUDE + source, ...more });
/** For an application whose stored rows do not matter. It runs beside the others. */
function appWithoutRows(name, source, env) {
  writeFileSync(join(folder, `${name}.mjs`), PRELUDE + source);
  const variables = { PROVIDER: rig.provider.url, RUNLIGHT_URL: rig.relay.url, ...env };
  return start(process.execPath, [`${name}.mjs`], { cwd: folder, env: variables });
}
const endings = ({ runs }) => runs.map((run) => [run.agent, run.model_calls, run.ending]);

async function closedAddress() {
  const server = await listen(() => {});
  await server.stop();
  return server;
}

describe.concurrent("no span is lost", () => {
  test("when a script ends, with a tool request unanswered and a reply unread", async () => {
    const ended = await app("ends", `await ask("lookup"); await post("unread");`, { close: false });
    expect(ended).toMatchObject({ code: 0, stderr: "" });
    expect(endings(ended)).toEqual(Array(2).fill(["ends", 1, "normal"]));
  });

  test("when it calls process.exit() in the middle of a stream, and its own exit handler ends one more", async () => {
    const exited = await app(
      "exits",
      `await run({ agent: "a" }, async () => {
        await (await post("stall", { stream: true })).body.getReader().read();
        process.on("exit", () => run({ agent: "b" }, () => {}));
        process.exit();
      });`,
    );
    expect(exited.code).toBe(0);
    expect(endings(exited)).toEqual([["a", 1, "cancelled"]]);
    expect(exited.ofKind("agent").map((step) => step.name)).toEqual(["a", "b"]);
  });

  test("when it dies of an uncaught error, which its open runs end with", async () => {
    const crashed = await app(
      "crashes",
      `await ask("lookup");
      await run({ agent: "a" }, async () => {
        await ask("hi");
        await tool("hang", () => new Promise(() => setTimeout(() => { throw new RangeError("out of cheese"); })))();
      });`,
    );
    expect(crashed).toMatchObject({ code: 1, stderr: expect.stringContaining("RangeError: out of cheese") });
    expect(endings(crashed)).toEqual([
      ["a", 1, "error"],
      ["crashes", 1, "error"],
    ]);
    expect(crashed.steps.find((step) => step.name === "hang").error_message).toBe("out of cheese");
  });
});

test.concurrent("a signal ends the process as it would have", async () => {
  const { child, ended } = appWithoutRows(
    "server",
    `await ask("hi"); console.log("ready"); setInterval(() => {}, 1000);`,
  );
  await once(child.stdout, "data");
  child.kill("SIGTERM");
  expect(await ended).toMatchObject({ code: null, signal: "SIGTERM" });
});

describe.concurrent("with the collector away", () => {
  test("the application runs on with one warning, and its spans arrive when the collector is back", async () => {
    const { url, port } = await closedAddress();
    const away = await app(
      "patient",
      `import { createServer } from "node:http";
      for (const prompt of ["a", "b"]) await ask(prompt).then(() => flush()).then(console.log);
      const relay = createServer(async (request, response) => {
        const [body, headers] = [Buffer.concat(await request.toArray()), { "content-type": "application/x-protobuf" }];
        response.writeHead((await fetch("${rig.relay.url}/v1/traces", { method: "POST", headers, body })).status).end();
        if (++relay.relayed === 2) process.kill(process.pid, "SIGKILL");
      }).listen(${port}, "127.0.0.1");
      relay.relayed = 0;`,
      { env: { RUNLIGHT_URL: url } },
    );
    expect(away.stdout).toBe("false\nfalse");
    expect(away.stderr.trim().split("\n")).toEqual([expect.stringContaining(`cannot send to ${url} (ECONNREFUSED)`)]);
    expect(away.runs).toHaveLength(2);
  });

  test("one that never answers does not hold the process open", async () => {
    const silent = await listen(() => {});
    const env = { RUNLIGHT_URL: silent.url, OTEL_EXPORTER_OTLP_TIMEOUT: "600000" };
    const ended = await appWithoutRows("unheard", `await ask("hi"); console.log(await flush({ timeoutMs: 50 }));`, env)
      .ended;
    await silent.stop();
    expect(ended).toMatchObject({ code: 0, stdout: "false", stderr: expect.stringContaining("cannot send") });
  });
});

describe.concurrent("the standard variables", () => {
  test("describe the process, win over the code in a trial, and the command line is not sent", async () => {
    const attributes = "runlight.source=trial,runlight.task.id=t-7,runlight.trial=3,runlight.release=v2";
    const { runs, wire } = await app("trial", `await run({ agent: "a", release: "in-code" }, () => ask("hi"));`, {
      env: { OTEL_RESOURCE_ATTRIBUTES: `${attributes},deployment.environment.name=staging` },
      args: ["--title=password-in-argv"],
    });
    expect(runs).toMatchObject([{ source: "trial", task_id: "t-7", trial: 3, release: "v2", environment: "staging" }]);
    expect(wire).not.toMatch(/password-in-argv|trial\.mjs/);
  });

  test("sample whole runs, and say how many each stands for", async () => {
    const env = { OTEL_TRACES_SAMPLER: "parentbased_traceidratio", OTEL_TRACES_SAMPLER_ARG: "0.25" };
    const source = `for (let i = 0; i < 200; i++) run({ agent: "a" }, () => tool("t", () => {})());`;
    const { runs } = await app("sampled", source, { env });
    expect(runs.length).toBeLessThan(100);
    expect(new Set(runs.map((run) => `${run.sample_weight} ${run.tool_calls} ${run.ending}`))).toEqual(
      new Set(["4 1 normal"]),
    );
  });

  test("switch the SDK off, while the helpers still do their work", async () => {
    const source = `console.log(await run({ agent: "a" }, async () => (await ask("hi")).model));`;
    expect(await app("off", source, { env: { OTEL_SDK_DISABLED: "true" } })).toMatchObject({
      stdout: "gpt-4o",
      spans: [],
    });
  });

  test("name another vendor's endpoint, which gets its own headers and no content", async () => {
    const got = [];
    const vendor = await listen(({ headers }, body, response) => got.push({ headers, body }) && response.end());
    await app("vendor", `await ask("confidential");`, {
      env: {
        ...{ RUNLIGHT_URL: "", RUNLIGHT_API_KEY: "for-runlight-only", OTEL_EXPORTER_OTLP_ENDPOINT: vendor.url },
        ...{ OTEL_EXPORTER_OTLP_HEADERS: "x-team=a%20b", OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" },
        OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
      },
    });
    await vendor.stop();
    expect(got.map(({ headers }) => [headers["x-team"], headers.authorization])).toEqual([["a b", undefined]]);
    const body = gunzipSync(got[0].body);
    expect(decode("span", "json", body).records.map((span) => span.name)).toEqual(["chat gpt-4o"]);
    expect(body.toString()).not.toContain("confidential");
  });

  test("choose gRPC, for a flush and at exit", async () => {
    const { port, requests, stop } = await grpcReceiver();
    const ended = await app("grpc", `await ask("hi"); console.log(await flush()); run({ agent: "last" }, () => {});`, {
      env: {
        RUNLIGHT_URL: "",
        OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${port}`,
        OTEL_EXPORTER_OTLP_PROTOCOL: "grpc",
      },
    });
    stop();
    expect(ended).toMatchObject({ stdout: "true", stderr: "" });
    expect(requests).toEqual(["chat gpt-4o", "last"]);
  });
});
