import { setImmediate as nextTurn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { Reply } from "../../sdk/src/apis/reply.ts";
import { recordResponse } from "../../sdk/src/calls/response.ts";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

function followed(response) {
  const call = { request: {}, reply: new Reply(), recordHeaders() {}, read() {}, end() {}, cancel() {} };
  recordResponse(call, response, undefined);
  return new WeakRef(call);
}

test.each([
  ["read", (response) => response.text()],
  ["cancelled", (response) => response.body.cancel()],
])("a response that was %s does not keep its call's prompt and answer in memory", async (_, finish) => {
  const response = new Response("{}");
  const call = followed(response);
  await finish(response);
  await nextTurn();
  collectGarbage();
  expect(call.deref()).toBeUndefined();
  expect(response.bodyUsed).toBe(true);
});
