import { Command } from "commander";
import type { AlertHistory, AlertList, ReceiverList, ReceiverTest } from "../../collector/api/schemas/alerts.ts";
import { formatTime, localZone, parseTime } from "../../src/input/time.ts";
import { formatDuration } from "../../src/reports/document/numbers.ts";
import { Client } from "../client.ts";
import { wholeNumber } from "../flag-parsers.ts";
import { subjectText } from "../label-text.ts";
import { plural, print, printable, printJson, table, warn } from "../terminal.ts";
import { alertsCheckCommand } from "./alerts-check.ts";

interface Flags {
  zone: string;
  json?: boolean;
}

const ZONE = ["--zone <zone>", "the time zone, such as UTC or Europe/Paris", localZone()] as const;

function activeLines({ alerts }: AlertList, zone: string): string[] {
  const order = ["firing", "silenced", "pending"];
  const active = alerts
    .flatMap((alert) => alert.instances.map((instance) => ({ alert, ...instance })))
    .sort(
      (a, b) => order.indexOf(a.state) - order.indexOf(b.state) || a.alert.severity.localeCompare(b.alert.severity),
    );
  return active.flatMap(({ alert, state, since, labels, text }) => [
    printable(
      `${state.toUpperCase()} ${alert.severity} since ${formatTime(since, zone)}: ${alert.id} ${subjectText(labels)}`.trim(),
    ),
    `  ${printable(text)}`,
  ]);
}

/** An outage makes every rule unknown for one reason, which is printed once. */
function unknownLines({ alerts }: AlertList): string[] {
  return [...new Set(alerts.flatMap(({ error }) => error ?? []))].flatMap((error) => {
    const ids = alerts.filter((alert) => alert.error === error).map(({ id }) => id);
    return [`UNKNOWN ${ids.length > 3 ? plural(ids.length, "rule") : ids.join(", ")}`, `  ${printable(error)}`];
  });
}

function receiverLines({ receivers }: ReceiverList, zone: string): string[] {
  if (receivers.length === 0) return ["Nobody is notified, because the config file has no alerting.receivers."];
  const rows = receivers.map(({ name, type, heartbeat, state, delivered_at, waiting, error }) => [
    name,
    heartbeat ? `${type} (heartbeat)` : type,
    delivered_at ? formatTime(delivered_at, zone) : "never",
    waiting,
    state === "failing" ? `FAILING: ${error}` : state,
  ]);
  return table(["receiver", "type", "last delivery", "waiting", "state"], rows);
}

const testCommand = new Command("test")
  .summary("send a test alert to a receiver")
  .description(
    "Have the collector send a test alert to a receiver of its config file. In PagerDuty, this opens an incident and resolves it at once. It needs a write key.",
  )
  .argument("<receiver>", "the receiver's name")
  .option("--json", "print the result as JSON: {delivered, error}")
  .action(async (name: string, { json }: Flags) => {
    const result = await new Client().post<ReceiverTest>(`/api/v1/receivers/${encodeURIComponent(name)}/test`, {});
    if (!result.delivered) process.exitCode = 1;
    if (json) printJson(result);
    else if (result.delivered) print(`${name} accepted the test alert.`);
    else warn(`${name} did not accept the test alert: ${result.error}`);
  });

const historyCommand = new Command("history")
  .summary("list when alerts fired and were resolved")
  .description("List when alerts began to fire and were resolved, newest first.")
  .argument("[rule]", "list only the alerts of the rule with this id")
  .option("--from <time>", "the start of the time range, such as 2h, yesterday or 2026-03-01", "7d")
  .option("--to <time>", "the end of the time range", "now")
  .option(...ZONE)
  .option("--limit <count>", "the maximum number of events to list", wholeNumber(1, 10_000), 50)
  .option("--json", "print the events as JSON: {events, truncated}")
  .action(async (alert: string | undefined, { json, ...filter }: Flags & { from: string; to: string }) => {
    const history = await new Client().get<AlertHistory>("/api/v1/alerts/history", { ...filter, alert });
    if (json) return printJson(history);
    if (history.events.length === 0)
      return print(
        `No alert${alert ? ` of the rule ${printable(alert)}` : ""} started or ended from ${filter.from} to ${filter.to}.`,
      );
    const rows = history.events.map(({ at, state, started_at, alert, labels }) => [
      formatTime(at, filter.zone),
      state === "firing" ? state : `resolved after ${formatDuration(Date.parse(at) - Date.parse(started_at))}`,
      labels.severity,
      alert,
      subjectText(labels),
    ]);
    print(...table([`time (${filter.zone})`, "event", "severity", "rule", "labels"], rows));
    if (history.truncated) print("There are older events. Raise --limit to see them.");
  });

export const alertsCommand = new Command("alerts")
  .summary("show the alerts that are firing, test a receiver, or check a rule")
  .description(
    "Show the alerts that are firing, silenced or pending, the rules whose state is unknown, and how deliveries are going.",
  )
  .enablePositionalOptions()
  .option("--all", "also list every rule with its state")
  .option(...ZONE)
  .option("--json", "print the result as JSON: {at, alerts, receivers}")
  .addCommand(historyCommand.exitOverride())
  .addCommand(testCommand.exitOverride())
  .addCommand(alertsCheckCommand.exitOverride())
  .action(async ({ all, zone, json }: Flags & { all?: boolean }) => {
    // This throws for a zone that does not exist.
    parseTime("now", { now: 0, zone });
    const client = new Client();
    const list = await client.get<AlertList>("/api/v1/alerts");
    const receivers = await client.get<ReceiverList>("/api/v1/receivers");
    if (json) return printJson({ ...list, ...receivers });
    const lines = [...activeLines(list, zone), ...unknownLines(list)];
    const rules = list.alerts.map(({ id, severity, status, title }) => [id, severity, status, title]);
    print(
      ...(lines.length > 0 ? lines : ["No alert is firing."]),
      "",
      ...(all ? [...table(["rule", "severity", "state", "title"], rules), ""] : []),
      ...receiverLines(receivers, zone),
      ...(list.evaluator
        ? [`The rules were last evaluated at ${formatTime(list.at, zone)}. Times are in ${zone}.`]
        : []),
    );
  });
