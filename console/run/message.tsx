import { useState } from "preact/hooks";
import type { Message } from "../../src/runs/message.ts";
import { line, Passage } from "../components/text.tsx";
import { plural } from "../format.ts";

const LATEST_MESSAGES = 20;

/** `withCalls` is false where the tool calls follow as steps of their own. */
export function MessageView({ message, withCalls = true }: { message: Message; withCalls?: boolean }) {
  const { role, text, name } = message;
  const speaker = [role === "tool" ? "tool result" : role, name && line(name)].filter(Boolean).join(" · ");
  if (role === "system") {
    return (
      <details class="message">
        <summary>
          {speaker} prompt, {plural(text.length, "character")}
        </summary>
        <Passage text={text} />
      </details>
    );
  }
  const said = message.role === "assistant" ? message : undefined;
  return (
    <div class={`message from-${role}`}>
      <p class="speaker">
        {speaker} {message.role === "tool" && message.failed && <span class="critical">failed</span>}
      </p>
      {said?.reasoning && (
        <details>
          <summary>reasoning</summary>
          <Passage text={said.reasoning} />
        </details>
      )}
      {(text !== "" || !(said?.toolCalls.length || said?.refusal)) && <Passage text={text} code={role === "tool"} />}
      {said?.refusal && <Passage text={`Refused: ${said.refusal}`} />}
      {withCalls &&
        said?.toolCalls.map((call, index) => (
          <Passage key={index} code text={`${call.name}(${call.arguments ?? "not captured"})`} />
        ))}
    </div>
  );
}

/** A call that opens a long conversation brings all of its history. */
export function Messages({ messages }: { messages: Message[] }) {
  const [shown, setShown] = useState(LATEST_MESSAGES);
  const skipped = Math.max(0, messages.length - shown);
  return (
    <>
      {skipped > 0 && (
        <button type="button" class="link" onClick={() => setShown(shown * 5)}>
          Show more of the {plural(skipped, "earlier message")}
        </button>
      )}
      {messages.slice(skipped).map((message, index) => (
        <MessageView key={skipped + index} message={message} />
      ))}
    </>
  );
}
