/**
 * `runlight replay` preloads this file into every Node.js process of the command. If it throws, the process does not
 * start.
 */
import { blockUninstrumentedCalls } from "./network-guard.ts";
import { Player } from "./player.ts";
import { type Connect, PLAYER, REPLAY_VARIABLE } from "./protocol.ts";
import { ReplaySession } from "./session.ts";

const folder = process.env[REPLAY_VARIABLE];
if (!folder) throw new Error(`runlight: this is a replay, but ${REPLAY_VARIABLE} was not passed on to this process`);

const session = new ReplaySession(folder);
blockUninstrumentedCalls(session);

let player: Player | undefined;
const connect: Connect = (lent) => {
  player ??= new Player(session, lent);
  return player;
};
Object.defineProperty(globalThis, PLAYER, { value: connect });
