import type { ReceiverSettings } from "../settings.ts";
import { alertmanager } from "./alertmanager.ts";
import { pagerduty } from "./pagerduty.ts";
import type { Receiver, ReceiverContext } from "./receiver.ts";
import { slack } from "./slack.ts";
import { webhook } from "./webhook.ts";

export function createReceiver(settings: ReceiverSettings, context: ReceiverContext): Receiver {
  switch (settings.type) {
    case "webhook":
      return webhook(settings, context);
    case "slack":
      return slack(settings, context);
    case "pagerduty":
      return pagerduty(settings, context);
    case "alertmanager":
      return alertmanager(settings, context);
  }
}
