import { createHash, randomBytes } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { totalmem } from "node:os";
import { join } from "node:path";
import { DEFAULT_DATABASE } from "../database.ts";
import { EMBEDDED_DISPLAY_NAME, OLD_PARTS_SECONDS } from "./failed-writes.ts";

/** `reader` serves the SQL route, which sets its limits with each query. Grafana cannot, so its user has them built in. */
export interface Passwords {
  writer: string;
  reader: string;
  grafana: string;
}

export interface ConfigOptions {
  /** The only folder in which the server reads and writes backups. By default, it is inside the server's own. */
  backups?: string;
  extraXml?: string;
}

const PRIVATE = { mode: 0o600 };

/** Kept from start to start, since Grafana holds one of them. */
export async function loadPasswords(folder: string): Promise<Passwords> {
  const file = join(folder, "passwords.json");
  await mkdir(folder, { recursive: true, mode: 0o700 });
  try {
    return JSON.parse(await readFile(file, "utf8"));
  } catch {
    const generate = () => randomBytes(24).toString("hex");
    const passwords = { writer: generate(), reader: generate(), grafana: generate() };
    await writeFile(`${file}.new`, `${JSON.stringify(passwords, null, 2)}\n`, PRIVATE);
    await rename(`${file}.new`, file);
    return passwords;
  }
}

const escapeXml = (text: string): string => text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);

export const backupsFolder = (folder: string): string => join(folder, "backups");

/** Writes the server's two files and returns the main one. Its system logs stay off, because none is named. */
export async function writeConfig(
  folder: string,
  passwords: Passwords,
  { backups = backupsFolder(folder), extraXml = "" }: ConfigOptions,
): Promise<string> {
  const [configFile, usersFile] = [join(folder, "config.xml"), join(folder, "users.xml")];
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  await writeFile(usersFile, usersXml(passwords), PRIVATE);
  await writeFile(
    configFile,
    `<clickhouse>
  <display_name>${EMBEDDED_DISPLAY_NAME}</display_name>
  <users_config>${escapeXml(usersFile)}</users_config>
  <backups><allowed_path>${escapeXml(backups)}</allowed_path></backups>
  <max_server_memory_usage>${Math.round(memory * 0.7)}</max_server_memory_usage>
  <mark_cache_size>${256 * 2 ** 20}</mark_cache_size>
  <background_pool_size>4</background_pool_size>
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

function usersXml(passwords: Passwords): string {
  const user = (name: keyof Passwords, profile: string, grant?: string) => `
    <${name}>
      <password_sha256_hex>${createHash("sha256").update(passwords[name]).digest("hex")}</password_sha256_hex>
      <networks><ip>127.0.0.1</ip></networks>
      <profile>${profile}</profile>
      ${grant ? `<grants><query>GRANT ${grant}</query></grants>` : ""}
    </${name}>`;
  const read = `SELECT ON ${DEFAULT_DATABASE}.*`;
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
    </default>${user("writer", "default")}${user("reader", "default", read)}${user("grafana", "read_only", read)}
  </users>
</clickhouse>
`;
}
