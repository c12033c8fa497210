import { join } from "node:path";
import { builtFile } from "../../collector/runtime/built-files.ts";
import { type Address, connect, type Parameters } from "../../src/store/connection.ts";
import { freePort, startEmbedded } from "../../src/store/embedded/server.ts";
import { CONTENT_KEYS } from "../input/spans.ts";
import { ownChild, until } from "../measure/processes.ts";

/** Filling a table can take minutes on a busy machine. */
const STATEMENT_TIMEOUT_MS = 600_000;
/**
 * By default, the server lowers its memory limit to what the machine has free. The load and the Go collector's queue take
 * gigabytes of that, and an insert that is refused for it says nothing about either system.
 */
const FIXED_MEMORY_LIMIT = "<memory_worker_dynamic_hard_limit>0</memory_worker_dynamic_hard_limit>";

export type ClickHouse = Awaited<ReturnType<typeof startClickHouse>>;

export const urlOf = ({ url, username, password, database }: Address): string =>
  `${url.replace("//", `//${username}:${password}@`)}/${database}`;

/** SQL for the bytes of content in a map of attributes. */
export const contentBytesIn = (map: string): string =>
  CONTENT_KEYS.map((key) => `length(${map}['${key}'])`).join(" + ");

/** The embedded server, started apart from any collector so that each gets the same build and settings. */
export async function startClickHouse(parent: string) {
  const options = {
    folder: join(parent, "clickhouse"),
    engineScript: builtFile("engine.js"),
    httpPort: await freePort(),
    tcpPort: await freePort(),
    extraXml: FIXED_MEMORY_LIMIT,
  };
  let server = await startEmbedded(options);
  const { writer, reader } = server;
  const client = connect({ ...writer, database: "system" }, STATEMENT_TIMEOUT_MS);
  const ours = `database = '${writer.database}'`;

  async function rows<Row>(query: string, parameters?: Parameters): Promise<Row[]> {
    const clickhouse_settings = { output_format_json_quote_64bit_integers: 0 } as const;
    return (await client.query({ query, query_params: parameters, format: "JSONEachRow", clickhouse_settings })).json();
  }
  const row = async <Row>(query: string) => (await rows<Row>(query))[0] as Row;
  const number = async (query: string) => Number(Object.values(await row<object>(query))[0]);
  const command = (query: string, parameters?: Parameters) => client.command({ query, query_params: parameters });

  return {
    writer,
    reader,
    tcpPort: options.tcpPort,
    rows,
    row,
    number,
    command,
    insert: (table: string, values: object[]) => client.insert({ table, values, format: "JSONEachRow" }),
    get pid() {
      return ownChild(options.folder);
    },

    /** Waits for the merges that the server chooses by itself. One can follow another, so it looks twice. */
    async settle(): Promise<void> {
      let calm = 0;
      const isCalm = async () => {
        calm = (await number("SELECT count() FROM system.merges")) === 0 ? calm + 1 : 0;
        return calm === 2;
      };
      await until("merges to end", isCalm, 300);
    },

    async diskBytes(): Promise<number> {
      const parts = `system.parts WHERE active AND ${ours}`;
      for (const { table } of await rows<{ table: string }>(`SELECT DISTINCT table FROM ${parts}`)) {
        await command(`OPTIMIZE TABLE ${writer.database}.${table} FINAL`);
      }
      return number(`SELECT sum(bytes_on_disk) FROM ${parts}`);
    },

    /** Kills the server for as long as `task` takes. */
    async without<Result>(task: () => Promise<Result>): Promise<Result> {
      await server.stop();
      const result = await task();
      server = await startEmbedded(options);
      return result;
    },

    async stop(): Promise<void> {
      await client.close();
      await server.stop();
    },
  };
}
