import { useContext, useState } from "preact/hooks";
import type { Message } from "../../collector/api/schemas/steps.ts";
import { MarkedWords, patternOf } from "../components/marked-text.tsx";
import { shortText, TextBlock } from "../components/text.tsx";
import { plural } from "../format.ts";
import { textsOf } from "./step-tree.ts";

const LATEST_MESSAGES = 20;

/** `withCalls` is false where the tool calls follow as steps of their own. */
export function MessageView({ message, withCalls = true }: { message: Message; withCalls?: boolean }) {
  const { role, text, name } = message;
  const speaker = [role === "tool" ? "tool result" : role, name && shortText(name)].filter(Boolean).join(" · ");
  if (role === "system") {
    return (
      <details class="message">
        <summary>
          {speaker} prompt, {plural(text.length, "character")}
        </summary>
        <TextBlock text={text} />
      </details>
    );
  }
  const reply = message.role === "assistant" ? message : undefined;
  return (
    <div class={`message from-${role}`}>
      <p class="speaker">
        {speaker} {message.role === "tool" && message.failed && <span class="critical">failed</span>}
      </p>
      {reply?.reasoning && (
        <details>
          <summary>reasoning</summary>
          <TextBlock text={reply.reasoning} />
        </details>
      )}
      {(text !== "" || !(reply?.toolCalls.length || reply?.refusal)) && (
        <TextBlock text={text} code={role === "tool"} />
      )}
      {reply?.refusal && <TextBlock text={`Refused: ${reply.refusal}`} />}
      {withCalls &&
        reply?.toolCalls.map((call, index) => (
          <TextBlock key={index} code text={`${call.name}(${call.arguments ?? "not captured"})`} />
        ))}
    </div>
  );
}

/** Shows the latest messages first, because the first model call of a run can carry a very long history. */
export function Messages({ messages }: { messages: Message[] }) {
  const [shown, setShown] = useState(LATEST_MESSAGES);
  const words = useContext(MarkedWords);
  const match = words
    ? messages.findIndex((message) => textsOf(message).some((text) => patternOf(words).test(text)))
    : -1;
  const skipped = Math.max(0, Math.min(messages.length - shown, match < 0 ? Infinity : match));
  return (
    <>
      {skipped > 0 && (
        <button type="button" class="link" onClick={() => setShown((messages.length - skipped) * 5)}>
          Show more of the {plural(skipped, "earlier message")}
        </button>
      )}
      {messages.slice(skipped).map((message, index) => (
        <MessageView key={skipped + index} message={message} />
      ))}
    </>
  );
}
