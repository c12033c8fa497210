/**
 * `runlight replay` preloads this file into every Node.js process of the command. If it throws, the process does not
 * start.
 */
import { blockUninstrumentedCalls } from "./network-guard.ts";
import { Player } from "./player.ts";
import { PLAYER_KEY, type PlayerFactory, REPLAY_VARIABLE } from "./protocol.ts";
import { ReplaySession } from "./session.ts";

const folder = process.env[REPLAY_VARIABLE];
if (!folder) throw new Error(`runlight: this is a replay, but ${REPLAY_VARIABLE} was not passed on to this process`);

const session = new ReplaySession(folder);
blockUninstrumentedCalls(session);

let player: Player | undefined;
const createPlayer: PlayerFactory = (encoders) => {
  player ??= new Player(session, encoders);
  return player;
};
Object.defineProperty(globalThis, PLAYER_KEY, { value: createPlayer });
