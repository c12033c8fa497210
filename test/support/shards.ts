import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { builtFile } from "../../collector/runtime/built-files.ts";
import { freePort, startEmbedded } from "../../src/store/embedded/server.ts";
import { scratch } from "./collector.ts";

/**
 * Passes connections on to a port, and closes each in order, however its client left. A shard resets a connection when
 * it abandons a query. An ordinary ClickHouse server logs that, but the embedded engine aborts.
 */
async function relayTo(port) {
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port, host: "127.0.0.1", noDelay: true });
    client.on("data", (chunk) => upstream.write(chunk)).on("close", () => upstream.end());
    upstream.on("data", (chunk) => client.write(chunk)).on("close", () => client.end());
    for (const socket of [client, upstream]) socket.on("error", () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

/** Starts two embedded servers as the shards of the cluster `pair`, and returns their writers' addresses. */
export async function twoShards() {
  const ports = [await freePort(), await freePort()];
  const relays = await Promise.all(ports.map(relayTo));
  const servers = await Promise.all(
    ports.map((tcpPort) => {
      // A server recognises its own shard by its port.
      const shards = ports
        .map((port, i) => (port === tcpPort ? port : relays[i]))
        .map((port) => `<shard><replica><host>127.0.0.1</host><port>${port}</port></replica></shard>`);
      const cluster = `<remote_servers><pair><secret>shared</secret>${shards.join("")}</pair></remote_servers>`;
      const extraXml = `${cluster}<tcp_port>${tcpPort}</tcp_port>`;
      return startEmbedded({ folder: scratch(), engineScript: builtFile("engine.js"), tcpPort, extraXml });
    }),
  );
  onTestFinished(() => Promise.all(servers.map((server) => server.stop())));
  return servers.map((server) => server.writer);
}
