import type { JSX } from "preact";
import type { Message } from "../../protocol";
import { Folded } from "../parts";
import { Markdown } from "./markdown";
import { ToolCall } from "./tool-call";

export function MessageView({ message }: { message: Message }): JSX.Element {
  const { role, kind, text, tool } = message;
  if (tool) return <ToolCall tool={tool} subject={text} />;
  if (kind === "reasoning") {
    return <Folded style="reasoning" summary="Thinking" open={() => <Markdown text={text} />} />;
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
        {text}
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
