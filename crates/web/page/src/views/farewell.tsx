// What a device whose pairing has ended is told: why, and what it had not sent.
import type { JSX } from "preact";
import type { Failure } from "../net/api";
import type { Farewell as Told } from "../protocol";
import { allDrafts } from "../state/drafts";
import { type Letter, outbox } from "../state/outbox";
import { askFarewell, forgetEverything } from "../state/pairing";
import { Files } from "./chat/attachments";
import { useFetched } from "./hooks";

export function Farewell({ former }: { former: string }): JSX.Element {
  const { value, failure } = useFetched(() => askFarewell(former), [former]);
  const drafts = allDrafts();
  return (
    <div class="form">
      <p role="status">{reason(value, failure)}</p>
      {value?.prompts
        .filter((it) => it.problem)
        .map(({ pane, text, problem }) => (
          <p class="complaint" role="alert">
            <strong>
              {pane} may still get “{text}”.
            </strong>{" "}
            It could not be taken back: {problem}.
          </p>
        ))}
      <Prompts title="Not sent" prompts={drafts}>
        If you pair again, each waits in its agent's box for you to send it.
      </Prompts>
      <Prompts title="May have been sent" prompts={outbox.value}>
        No reply came for these. If you pair again, take each back to find out.
      </Prompts>
      {drafts.length + outbox.value.length > 0 && (
        <button onClick={forgetEverything}>Discard</button>
      )}
    </div>
  );
}

interface PromptsProps {
  title: string;
  prompts: Pick<Letter, "pane" | "text" | "files">[];
  children: string;
}

function Prompts({ title, prompts, children }: PromptsProps): JSX.Element | null {
  if (prompts.length === 0) return null;
  return (
    <section class="card" aria-label={title}>
      <h2>{title}</h2>
      {prompts.map(({ pane, text, files }) => (
        <div>
          <p class="wraps">
            <small>To {pane}:</small> {text}
          </p>
          <Files files={files} />
        </div>
      ))}
      <small>{children}</small>
    </section>
  );
}

function reason(told: Told | undefined, failure: Failure | undefined): string {
  if (!told) return failure?.code === "unauthorized" ? "Rekindle no longer knows it." : "";
  const style = { dateStyle: "medium", timeStyle: "short" } as const;
  const when = new Date(told.time * 1000).toLocaleString(undefined, style);
  return told.unpaired_itself
    ? `You unpaired it on ${when}.`
    : `It was revoked on your machine, on ${when}.`;
}
