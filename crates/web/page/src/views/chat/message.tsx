import type { JSX } from "preact";
import type { Message } from "../../protocol";
import { Folded } from "../parts";
import { withFileNames } from "./attachments";
import { Markdown } from "./markdown";
import { ToolCall } from "./tool-call";

interface Props {
  message: Message;
  /** A call or a thought is unfolded. */
  startsOpen?: boolean;
}

export function MessageView({ message, startsOpen }: Props): JSX.Element {
  const { role, kind, text, tool } = message;
  if (tool) return <ToolCall tool={tool} subject={text} startsOpen={startsOpen} />;
  if (kind === "reasoning") {
    return (
      <Folded
        style="reasoning"
        summary="Thinking"
        startsOpen={startsOpen}
        open={() => <Markdown text={text} />}
      />
    );
  }
  if (kind === "error")
    return (
      <p class="said error">
        <span class="unseen">Error: </span>
        {text}
      </p>
    );
  if (role === "user")
    return (
      <p class="said user">
        <span class="unseen">You: </span>
        {withFileNames(text)}
      </p>
    );
  if (role === "system") return <p class="aside">{text}</p>;
  return (
    <div class="said">
      <span class="unseen">Agent: </span>
      <Markdown text={text} />
    </div>
  );
}
