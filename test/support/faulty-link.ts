import { once } from "node:events";
import { createServer as createHttpServer, request } from "node:http";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

/**
 * A network link to the real ClickHouse that a test can break. While `down`, connections are cut; while `deaf`,
 * requests get through and their replies are lost; while `paused`, nothing gets through and no connection is cut;
 * while `closed`, nothing listens on the port.
 */
export async function faultyLink(address) {
  const sockets = new Set();
  let state = "up";
  let lostInserts = 0;
  const server = createServer((client) => {
    if (state === "down") return client.destroy();
    const upstream = connect(Number(new URL(address.url).port), "127.0.0.1");
    const end = () => [client, upstream].map((socket) => sockets.delete(socket.destroy()));
    for (const socket of [client, upstream]) sockets.add(socket.on("error", end).on("close", end));
    client.pipe(upstream);
    let isInsert = false;
    client.on("data", (chunk) => {
      if (/^(GET|POST) /.test(chunk)) isInsert = /INSERT(%20|\+)INTO(%20|\+)stored_records/.test(chunk);
    });
    if (state === "paused") client.pause();
    upstream.on("data", (chunk) => {
      // Nothing else is lost before the first insert, because a stalled analysis could leave no room for one.
      if (state === "deaf from the next insert" && isInsert) state = "deaf";
      if (state !== "deaf") return client.write(chunk);
      if (isInsert) lostInserts++;
      end();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const set = (next) => {
    if (next === "closed") server.close();
    else if (state === "closed") server.listen(port, "127.0.0.1");
    state = next;
    for (const socket of sockets) socket[{ down: "destroy", closed: "destroy", paused: "pause" }[next] ?? "resume"]();
  };
  onTestFinished(() => set("closed"));
  return { address: { ...address, url: `http://127.0.0.1:${port}` }, set, lostInserts: () => lostInserts };
}

/**
 * An HTTP proxy to the real ClickHouse. It ends every reply cleanly, even one that ClickHouse cut, as a proxy that
 * speaks HTTP/1.0 to its upstream does. `rewrite(reply, query)` may return other `headers`, `body` or `status`.
 */
export async function faultyProxy(address) {
  const proxy = { rewrite: () => {}, queries: [], databases: [] };
  const server = createHttpServer(async (incoming, outgoing) => {
    const sent = Buffer.concat(await incoming.toArray().catch(() => []));
    const url = new URL(incoming.url, address.url);
    const query = url.searchParams.get("query") ?? sent.toString();
    proxy.queries.push(query);
    proxy.databases.push(url.searchParams.get("database"));
    const upstream = request(url, { method: incoming.method, headers: incoming.headers }, (reply) => {
      const chunks = [];
      reply.on("data", (chunk) => chunks.push(chunk)).on("error", () => {});
      reply.on("close", () => {
        const real = { status: reply.statusCode, headers: reply.headers, body: Buffer.concat(chunks) };
        const { status, headers, body } = { ...real, ...proxy.rewrite(real, query) };
        outgoing.writeHead(status, headers).end(body);
      });
    });
    upstream.on("error", () => outgoing.destroy()).end(sent);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(proxy, { address: { ...address, url: `http://127.0.0.1:${server.address().port}` } });
}
