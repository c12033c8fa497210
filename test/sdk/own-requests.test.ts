import { expect, test } from "vitest";
import { ASK, installation, runApp } from "./support/app.ts";
import { useRig } from "./support/rig.ts";

const rig = useRig();

const START = `import "@runlight/sdk/register"; import { flush } from "@runlight/sdk"; ${ASK}`;

test.concurrent("sending spans turns on no async hooks, which would slow every promise of the application", async () => {
  const source = `${START}
    import { executionAsyncId } from "node:async_hooks";
    await ask("hi");
    await flush();
    const before = executionAsyncId();
    await null;
    console.log(executionAsyncId() === before ? "untracked" : "tracked");`;
  const { stdout, calls } = await runApp(rig, { folder: installation(), service: "no-hooks", source });
  expect(stdout).toBe("untracked");
  expect(calls).toHaveLength(1);
});

test.concurrent("an HTTP instrumentation makes no span of an export, and goes on tracing the application", async () => {
  const source = `${START}
    import http from "node:http";
    import { context, createContextKey, trace } from "@opentelemetry/api";
    const isTraced = () => trace.getTracer("http").startSpan("POST").isRecording();
    const key = createContextKey("request"), seen = {}, { request } = http;
    http.request = (...args) => {
      seen.exporting = isTraced();
      return context.with(context.active().setValue(key, "its own"), () => {
        seen.nested = context.active().getValue(key);
        queueMicrotask(() => (seen.later = isTraced()));
        return request(...args);
      });
    };
    await ask("hi");
    await flush();
    console.log(JSON.stringify({ ...seen, afterwards: isTraced() }));`;
  const { stdout } = await runApp(rig, { folder: installation(), service: "own-requests", source });
  expect(JSON.parse(stdout)).toEqual({ exporting: false, nested: "its own", later: false, afterwards: true });
});
