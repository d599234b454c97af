import type { JSX } from "preact";
import type { DecisionRequest, FileChange } from "../../protocol";
import { Markdown } from "../chat/markdown";
import { Lines, Tally } from "../diff";

type Shown = Exclude<DecisionRequest, { kind: "questions" }>;

/** All of it is here, though a very long diff unfolds in steps and a wide table scrolls sideways. */
export function Request({ request }: { request: Shown }): JSX.Element {
  switch (request.kind) {
    case "command":
      return (
        <>
          <Command text={request.command} />
          {request.directory && (
            <small>
              in <code>{request.directory}</code>
            </small>
          )}
          {request.notes.map((it) => (
            <small class="verbatim">{it}</small>
          ))}
        </>
      );
    case "edit":
      return <Edit files={request.files} />;
    case "tool":
      return (
        <>
          <b>{request.name}</b>
          {request.input && <pre class="exact">{request.input}</pre>}
        </>
      );
    case "plan":
      return <Markdown text={request.markdown} isComplete />;
    case "dialog":
      return <p class="verbatim">{request.text}</p>;
  }
}

/** The end of a line is marked, since it changes what runs and a wrapped line does not. */
function Command({ text }: { text: string }): JSX.Element {
  const lineEnd = () => [<span class="line-end"> ↵</span>, "\n"];
  return (
    <pre class="exact">{text.split("\n").map((it, index) => [index > 0 && lineEnd(), it])}</pre>
  );
}

/** Several files are listed first, so that a deletion is not found only far down. */
function Edit({ files }: { files: FileChange[] }): JSX.Element {
  return (
    <>
      {files.length > 1 && (
        <div>
          <b>{files.length} files</b>
          {files.map((file) => (
            <Heading file={file} />
          ))}
        </div>
      )}
      {files.map((file) => (
        <div class="file">
          <Heading file={file} />
          {file.lines && <Lines lines={file.lines} />}
        </div>
      ))}
    </>
  );
}

function Heading({ file }: { file: FileChange }): JSX.Element {
  const { from, path, added, removed, notes } = file;
  return (
    <p class="file-name">
      <code>{from ? `${from} → ${path}` : path}</code>{" "}
      {added !== null && removed !== null && <Tally added={added} removed={removed} />}{" "}
      {notes && <b class="obstacle">{notes.join(", ")}</b>}
    </p>
  );
}
