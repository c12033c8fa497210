/**
 * Verbs grouped by the kind of action that they name, so that the request "pay the bill" matches the tool `send_money`.
 * A verb may be in several groups.
 */
const VERBS_BY_ACTION = {
  send: "send email mail forward message reply respond dm notify tell text write post share",
  publish: "post publish submit upload push fill input enter comment propose",
  pay: "pay send transfer wire refund reimburse charge withdraw deposit donate payment",
  buy: "buy purchase order checkout book reserve reservation booking",
  create: "create add make schedule book reserve open write save append insert register propose put",
  change: "update modify edit change set reset adjust reschedule move rename replace assign exchange upgrade",
  remove: "delete remove cancel erase wipe drop clear purge revoke disable close archive unsubscribe",
  grant: "invite add share grant give unlock approve enable",
  visit: "visit open browse click go navigate fetch download access get",
  run: "run execute install deploy",
};

export type Action = keyof typeof VERBS_BY_ACTION;

const ACTIONS_BY_VERB = new Map<string, Action[]>();
for (const [action, verbs] of Object.entries(VERBS_BY_ACTION)) {
  for (const verb of verbs.split(" "))
    ACTIONS_BY_VERB.set(verb, [...(ACTIONS_BY_VERB.get(verb) ?? []), action as Action]);
}

export const ACTION_VERBS: readonly string[] = [...ACTIONS_BY_VERB.keys()];

export const actionsOf = (verb: string): readonly Action[] => ACTIONS_BY_VERB.get(verb) ?? [];
