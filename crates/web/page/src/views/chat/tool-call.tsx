import type { JSX } from "preact";
import type { Edit, Tool } from "../../protocol";
import { Diff, Tally } from "../diff";
import { Folded } from "../parts";
import { breakable, Path } from "../path";

const MARKS = {
  done: { glyph: "✓", word: "done", tone: "done" },
  failed: { glyph: "✗", word: "failed", tone: "failed" },
  pending: { glyph: "–", word: "no result", tone: "quiet" },
  underWay: { glyph: "●", word: "under way", tone: "working" },
};

interface Props {
  tool: Tool;
  subject: string;
  startsOpen?: boolean;
}

export function ToolCall({ tool, subject, startsOpen }: Props): JSX.Element {
  return (
    <Folded
      style={tool.status === "done" || tool.under_way ? "tool" : "tool not-done"}
      summary={<Heading tool={tool} subject={subject} />}
      startsOpen={startsOpen}
      open={() => <Details tool={tool} />}
    />
  );
}

function Heading({ tool, subject }: Props): JSX.Element {
  const { glyph, word, tone } = MARKS[tool.under_way ? "underWay" : tool.status];
  const { name, path, edits } = tool;
  const total = (side: "added" | "removed") => edits.reduce((sum, it) => sum + (it[side] ?? 0), 0);
  const isCounted = edits.length > 0 && edits.every((it) => typeof it.added === "number");
  return (
    <>
      <span class={`state ${tone}`} role="img" aria-label={word}>
        {glyph}
      </span>
      <span class="call">
        <b>{name}</b>
        {path ? <Path path={path} /> : <code>{subject}</code>}
        {edits.length > 1 && <small>and {edits.length - 1} more</small>}
      </span>
      {isCounted && <Tally added={total("added")} removed={total("removed")} />}
      {edits.length > 0 && tool.status === "failed" && <small class="state failed">not done</small>}
    </>
  );
}

function Details({ tool: { input, command, output, edits } }: { tool: Tool }): JSX.Element {
  return (
    <>
      {edits.map((edit) => (
        <EditView edit={edit} />
      ))}
      {edits.length === 0 && (
        <pre class="wraps" tabIndex={0}>
          {command ?? input}
        </pre>
      )}
      {output && <pre tabIndex={0}>{output}</pre>}
    </>
  );
}

function EditView({ edit: { path, note, diff } }: { edit: Edit }): JSX.Element {
  return (
    <>
      <p class="path">
        {breakable(path)}
        {note && <strong>{note}</strong>}
      </p>
      {diff && <Diff hunks={diff} />}
    </>
  );
}
