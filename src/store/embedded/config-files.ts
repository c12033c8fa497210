import { createHash, randomBytes } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { availableParallelism, totalmem } from "node:os";
import { join } from "node:path";
import { DEFAULT_PROJECT, nameInProject } from "../../input/project.ts";
import { DEFAULT_DATABASE } from "../database.ts";
import { EMBEDDED_DISPLAY_NAME, OLD_PARTS_SECONDS } from "./failed-writes.ts";

/**
 * By user name. Each project has a `reader` and a `grafana` of its own, such as `reader_payments`. A `reader` serves the
 * SQL route, which sets its limits with each query. Grafana cannot, so its user has them built in.
 */
export type Passwords = Record<"writer" | "reader" | "grafana", string> & Record<string, string>;

export interface ConfigOptions {
  /** The only folder in which the server reads and writes backups. By default, it is inside the server's own. */
  backups?: string;
  extraXml?: string;
  /** The projects that get their read-only users. `default` always does. */
  projects?: string[];
}

const PRIVATE = { mode: 0o600 };
/** By default, the server keeps up to 1,000 threads after a burst of queries, each with its memory. */
const FREE_THREADS_PER_CORE = 8;
/** Each table looks for merges on a timer, and at each insert. With the default of 1.1, an idle one takes minutes to slow down. */
const IDLE_BACKOFF = 1.5;

interface Reader {
  name: string;
  profile: string;
  database: string;
}

const readersOf = (projects: string[] = []): Reader[] =>
  [...new Set([DEFAULT_PROJECT, ...projects])].flatMap((project) => {
    const database = nameInProject(DEFAULT_DATABASE, project);
    return [
      { name: nameInProject("reader", project), profile: "default", database },
      { name: nameInProject("grafana", project), profile: "read_only", database },
    ];
  });

/** Kept from start to start, since Grafana holds some of them. A user that has none yet gets one. */
export async function loadPasswords(folder: string, projects?: string[]): Promise<Passwords> {
  const file = join(folder, "passwords.json");
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const passwords = await readFile(file, "utf8")
    .then(JSON.parse)
    .catch(() => ({}));
  const missing = ["writer", ...readersOf(projects).map(({ name }) => name)].filter((name) => !passwords[name]);
  if (missing.length === 0) return passwords;
  for (const name of missing) passwords[name] = randomBytes(24).toString("hex");
  await writeFile(`${file}.new`, `${JSON.stringify(passwords, null, 2)}\n`, PRIVATE);
  await rename(`${file}.new`, file);
  return passwords;
}

const escapeXml = (text: string): string => text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);

export const backupsFolder = (folder: string): string => join(folder, "backups");

/** Writes the server's two files and returns the main one. Its system logs stay off, because none is named. */
export async function writeConfig(
  folder: string,
  passwords: Passwords,
  { backups = backupsFolder(folder), extraXml = "", projects }: ConfigOptions,
): Promise<string> {
  const [configFile, usersFile] = [join(folder, "config.xml"), join(folder, "users.xml")];
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  await writeFile(usersFile, usersXml(passwords, readersOf(projects)), PRIVATE);
  await writeFile(
    configFile,
    `<clickhouse>
  <display_name>${EMBEDDED_DISPLAY_NAME}</display_name>
  <users_config>${escapeXml(usersFile)}</users_config>
  <backups><allowed_path>${escapeXml(backups)}</allowed_path></backups>
  <max_server_memory_usage>${Math.round(memory * 0.7)}</max_server_memory_usage>
  <mark_cache_size>${256 * 2 ** 20}</mark_cache_size>
  <background_pool_size>4</background_pool_size>
  <max_thread_pool_free_size>${FREE_THREADS_PER_CORE * availableParallelism()}</max_thread_pool_free_size>
  <background_processing_pool_task_sleep_seconds_when_no_work_multiplier>${IDLE_BACKOFF}</background_processing_pool_task_sleep_seconds_when_no_work_multiplier>
  <background_streaming_processing_pool_task_sleep_seconds_when_no_work_multiplier>${IDLE_BACKOFF}</background_streaming_processing_pool_task_sleep_seconds_when_no_work_multiplier>
  <merge_tree>
    <number_of_free_entries_in_pool_to_execute_mutation>2</number_of_free_entries_in_pool_to_execute_mutation>
    <number_of_free_entries_in_pool_to_lower_max_size_of_merge>2</number_of_free_entries_in_pool_to_lower_max_size_of_merge>
    <number_of_free_entries_in_pool_to_execute_optimize_entire_partition>2</number_of_free_entries_in_pool_to_execute_optimize_entire_partition>
    <old_parts_lifetime>${OLD_PARTS_SECONDS}</old_parts_lifetime>
    <max_suspicious_broken_parts>10000</max_suspicious_broken_parts>
    <max_suspicious_broken_parts_bytes>${2 ** 40}</max_suspicious_broken_parts_bytes>
  </merge_tree>
  <access_control_improvements>
    <settings_constraints_replace_previous>true</settings_constraints_replace_previous>
    <select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
  </access_control_improvements>
  ${extraXml}
</clickhouse>
`,
    PRIVATE,
  );
  return configFile;
}

function usersXml(passwords: Passwords, readers: Reader[]): string {
  const user = (name: string, profile: string, grant?: string) => `
    <${name}>
      <password_sha256_hex>${createHash("sha256")
        .update(passwords[name] as string)
        .digest("hex")}</password_sha256_hex>
      <networks><ip>127.0.0.1</ip></networks>
      <profile>${profile}</profile>
      ${grant ? `<grants><query>GRANT ${grant}</query></grants>` : ""}
    </${name}>`;
  const readOnly = readers.map(({ name, profile, database }) => user(name, profile, `SELECT ON ${database}.*`));
  // The engine insists on a `default` without a password. Its one session is the call that keeps the server alive.
  return `<clickhouse>
  <profiles>
    <default><implicit_select>0</implicit_select></default>
    <locked><max_sessions_for_user>1</max_sessions_for_user></locked>
    <read_only>
      <readonly>1</readonly>
      <date_time_output_format>iso</date_time_output_format>
      <max_execution_time>60</max_execution_time>
      <max_memory_usage>${2 * 2 ** 30}</max_memory_usage>
      <constraints><max_execution_time><changeable_in_readonly/></max_execution_time></constraints>
    </read_only>
  </profiles>
  <users>
    <default>
      <password></password>
      <networks><ip>::1</ip></networks>
      <profile>locked</profile>
      <grants><query>GRANT SYSTEM LISTEN ON *.*</query></grants>
    </default>${user("writer", "default")}${readOnly.join("")}
  </users>
</clickhouse>
`;
}
