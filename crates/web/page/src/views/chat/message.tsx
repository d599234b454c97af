import type { JSX } from "preact";
import type { Message, Tool } from "../../protocol";
import { Diff, Tally } from "../diff";
import { Folded } from "../parts";
import { Markdown } from "./markdown";

export function MessageView({
  message,
  isInTurn,
}: {
  message: Message;
  isInTurn: boolean;
}): JSX.Element {
  const { role, kind, text, tool } = message;
  if (tool) return <ToolCall tool={tool} subject={text} isInTurn={isInTurn} />;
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

function ToolCall({
  tool,
  subject,
  isInTurn,
}: {
  tool: Tool;
  subject: string;
  isInTurn: boolean;
}): JSX.Element {
  const { name, status, input, output, edits } = tool;
  const [glyph, word, tone] = {
    done: ["✓", "done", "done"],
    failed: ["✗", "failed", "failed"],
    pending: isInTurn ? ["●", "under way", "working"] : ["–", "no result", "quiet"],
  }[status];
  const lines = edits.flatMap((edit) => edit.diff.split("\n"));
  const count = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  const summary = (
    <>
      <span class={`state ${tone ?? ""}`} role="img" aria-label={word}>
        {glyph}
      </span>
      <b>{name}</b>
      <code>{subject}</code>
      {edits.length > 0 && <Tally added={count("+")} removed={count("-")} />}
    </>
  );
  const open = () => (
    <>
      {edits.map((edit) => (
        <>
          <p class="path">{edit.path}</p>
          <Diff hunks={edit.diff} />
        </>
      ))}
      {edits.length === 0 && <pre class="wraps">{input}</pre>}
      {output && <pre tabIndex={0}>{output}</pre>}
    </>
  );
  return <Folded style="tool" summary={summary} open={open} />;
}
