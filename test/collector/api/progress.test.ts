import { once } from "node:events";
import { serve } from "@hono/node-server";
import { expect, it, onTestFinished } from "vitest";
import { Client } from "../../../cli/client.ts";
import { streamProgress } from "../../../collector/api/progress.ts";
import { PROGRESS_TYPE } from "../../../src/input/progress-lines.ts";
import { QueryError } from "../../../src/store/sql-guard.ts";

/** Serves one task, and returns a client for it. */
async function clientOf(task, onError = () => {}) {
  const fetch = async (_, { outgoing }) =>
    new Response(await streamProgress((report) => task(report, outgoing), onError), {
      headers: { "content-type": PROGRESS_TYPE },
    });
  const server = serve({ fetch, port: 0, hostname: "127.0.0.1", overrideGlobalObjects: false });
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return new Client(`http://127.0.0.1:${server.address().port}`, "");
}

it("delivers a report while the task is still running, and then its error", async () => {
  const stop = new AbortController();
  const received = new EventTarget();
  const errors = [];
  const task = async (report) => {
    report({ done: 1 });
    await once(received, "report");
    throw new QueryError("the second part failed");
  };
  const client = await clientOf(task, (error) => errors.push(error.status));
  const onProgress = () => received.dispatchEvent(new Event("report"));
  await expect(client.getWithProgress("/", {}, { onProgress, signal: stop.signal })).rejects.toThrow("second part");
  expect(errors).toEqual([400]);
});

it("lets a task go on reporting after its caller has left", async () => {
  const stop = new AbortController();
  let hasEnded = false;
  const client = await clientOf(async (report, response) => {
    report({ done: 1 });
    await once(response, "close");
    await new Promise(setImmediate);
    report({ done: 2 });
    hasEnded = true;
    return { done: 3 };
  });
  const request = client.getWithProgress("/", {}, { onProgress: () => stop.abort(), signal: stop.signal });
  await expect(request).rejects.toThrow();
  await expect.poll(() => hasEnded).toBe(true);
});
