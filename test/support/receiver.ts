import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll } from "vitest";

const servers = [];
afterAll(() => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});

/**
 * A receiver of notifications on loopback. It gives the `replies` in turn, and then 200. A reply is
 * `[status, headers, body]`, or `"hang"`.
 */
export async function startReceiver(replies = []) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    const reply = replies.shift() ?? [200];
    requests.push({ path: request.url, headers: request.headers, body, status: reply[0] });
    if (reply !== "hang") response.writeHead(reply[0], reply[1]).end(reply[2]);
  });
  servers.push(server);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, requests, replies };
}
