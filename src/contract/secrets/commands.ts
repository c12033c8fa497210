/** Passwords that a command takes after a short flag. The flag means other things elsewhere, as in `mkdir -p`. */
import { QUOTE } from "./escapes.ts";
import { endOf, matchAt, type SecretRule } from "./rule.ts";
import { isPlaceholder } from "./value-shapes.ts";
import { readValue, secretOf } from "./values.ts";

const USER = String.raw`(?:-[a-zA-Z]{0,4}u ?|--(?:proxy-)?user[ =])${QUOTE}?[\w.@+/$\{\}-]{0,64}:`;

/** Each command, and the pattern of what comes directly before its password. */
const COMMANDS: Record<string, string> = {
  "curl ": USER,
  mysql: "-p(?! )",
  mariadb: "-p(?! )",
  sshpass: "(?<=sshpass )-p ?",
  "docker login": "-p ",
  "podman login": "-p ",
  "registry login": "-p ",
  "az login": "-p ",
  mongosh: "-p ",
  mongodump: "-p ",
  "redis-cli": "-a ",
  sqlcmd: "-P ?",
  ldapsearch: "-w ",
  "-passin": "pass:",
  "-passout": "pass:",
  "IDENTIFIED ": "BY (?=')",
  "identified ": "by (?=')",
};

export const COMMAND_PASSWORDS: SecretRule[] = Object.entries(COMMANDS).map(([command, flag]) => {
  // The command ends at a pipe or a semicolon, or at a line break with no backslash before it.
  const word = String.raw`(?!${command}|&&|(?<![ \\]| \\{2,16})\\{1,8}n|(?<!\\)\n)[^|;]`;
  const pattern = new RegExp(`${command}(?<!name ${command})(?:${word}){0,300}?(?<= )${flag}`, "y");
  return {
    hints: [command],
    find(text, at) {
      const match = matchAt(pattern, text, at);
      if (!match) return undefined;
      // `-p3306:3306` publishes a port of a container that is named after the database.
      const value = readValue(text, endOf(match), { delimiters: " " }, ({ text }) => {
        return !isPlaceholder(text) && !/^(?:[\s,:\]}-]|\d+:\d+$)/.test(text);
      });
      return value && [secretOf(value, "password")];
    },
  };
});
