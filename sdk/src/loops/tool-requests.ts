import { hash } from "node:crypto";
import type { Message, ToolCallPart } from "../apis/messages.ts";
import { canonical } from "../privacy/fingerprint.ts";
import { BoundedMultiMap } from "./bounded-multimap.ts";

/** What the index must know about the loop that asked for a tool. */
interface Requester {
  readonly owner: string;
  readonly isIdle: boolean;
}

export interface ToolRequest<Loop> {
  loop: Loop;
  callId: string;
  name: string;
  /** The two hashes tell loops apart where call ids repeat, or where there are none. */
  argumentsHash: string;
  promptHash: string;
}

const hashOf = (value: unknown): string => hash("sha1", canonical(value || {}), "base64");
const resultKey = (owner: string, callId: string, name: string): string => `${owner} ${callId || name}`;
const toolKey = (owner: string, name: string): string => `${owner} ${name}`;

/** Only the user's last message counts, because applications trim older history and rewrite the system prompt. */
function promptHashOf(messages: Message[]): string {
  const isPrompt = ({ role, parts }: Message) => role === "user" && parts[0]?.type === "text";
  return hashOf(messages.findLast(isPrompt)?.parts[0]);
}

/** Remembers which loop asked for which tool call, so that the tool and the call with its result can join that loop. */
export class ToolRequestIndex<Loop extends Requester> {
  readonly #awaitingResult: BoundedMultiMap<ToolRequest<Loop>>;
  readonly #awaitingExecution: BoundedMultiMap<ToolRequest<Loop>>;

  constructor(capacity: number) {
    this.#awaitingResult = new BoundedMultiMap(capacity);
    this.#awaitingExecution = new BoundedMultiMap(capacity);
  }

  add(loop: Loop, messages: Message[], calls: ToolCallPart[]): ToolRequest<Loop>[] {
    const promptHash = promptHashOf(messages);
    return calls.map(({ id: callId, name, arguments: args }) => {
      const request = { loop, callId, name, argumentsHash: hashOf(args), promptHash };
      this.#awaitingResult.add(resultKey(loop.owner, callId, name), request);
      this.#awaitingExecution.add(toolKey(loop.owner, name), request);
      return request;
    });
  }

  remove(request: ToolRequest<Loop>): void {
    this.#awaitingResult.remove(resultKey(request.loop.owner, request.callId, request.name), request);
    this.stopAwaitingExecution(request);
  }

  /** After this no wrapped tool matches the request, but a model call that carries its result still does. */
  stopAwaitingExecution(request: ToolRequest<Loop>): void {
    this.#awaitingExecution.remove(toolKey(request.loop.owner, request.name), request);
  }

  /** The loop whose tool request these messages answer. Results before the last assistant turn are only history. */
  loopAnsweredBy(owner: string, messages: Message[]): Loop | undefined {
    if (this.#awaitingResult.size === 0) return undefined;
    const awaiting = (callId: string, name: string) => this.#awaitingResult.get(resultKey(owner, callId, name));
    const turn = messages.findLastIndex(({ role }) => role === "assistant");
    const calls = messages[turn]?.parts.filter((part) => part.type === "tool_call") ?? [];
    for (const part of messages.slice(turn + 1).flatMap(({ parts }) => parts)) {
      if (part.type !== "tool_call_response") continue;
      const byId = part.id ? awaiting(part.id, "") : [];
      if (byId.length === 1) return byId[0]?.loop;

      // Clients make up ids for calls that came without one.
      const call = calls.find(({ id, name }) => (id ? id === part.id : name === part.name));
      const candidates = byId.length > 0 ? byId : awaiting("", call?.name ?? part.name ?? "");
      if (candidates.length === 0) continue;
      const promptHash = promptHashOf(messages.slice(0, turn));
      const argumentsHash = hashOf(call?.arguments);
      const matches = candidates.filter(
        (each) => each.promptHash === promptHash && each.argumentsHash === argumentsHash,
      );
      const found = matches.findLast(({ loop }) => loop.isIdle) ?? matches[0];
      if (found) return found.loop;
    }
    return undefined;
  }

  /** The request that a wrapped tool is executing: by call id, else by arguments, else the only one of its name. */
  take(owner: string, name: string, args: unknown, callId: unknown): ToolRequest<Loop> | undefined {
    const candidates = this.#awaitingExecution.get(toolKey(owner, name));
    if (candidates.length === 0) return undefined;
    const argumentsHash = hashOf(args);
    const found =
      candidates.find((request) => request.callId === callId) ??
      candidates.find((request) => request.argumentsHash === argumentsHash) ??
      (candidates.length === 1 ? candidates[0] : undefined);
    if (found) this.stopAwaitingExecution(found);
    return found;
  }
}
