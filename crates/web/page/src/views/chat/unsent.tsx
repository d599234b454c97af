// Prompts that the agent does not have yet: in the server's queue, or still on this device.
// Drafts that were erased from its input box are shown with them.
import type { ComponentChildren, JSX } from "preact";
import { call } from "../../net/api";
import type { PaneView, Queued } from "../../protocol";
import { backToDraft } from "../../state/drafts";
import { discard, type Letter, outbox, post } from "../../state/outbox";
import { link } from "../../state/route";
import { canAct, isDown } from "../../state/world";
import { useAction } from "../hooks";
import { Complaint } from "../parts";

export function Unsent({ id, pane }: { id: string; pane?: PaneView }): JSX.Element {
  const queue = pane?.queue ?? [];
  const own = outbox.value.filter(
    (it) => it.pane === id && queue.every(({ key }) => key !== it.key),
  );
  return (
    <>
      {pane?.drafts.map((it) => (
        <InQueue key={it.key} pane={pane} queued={it} isDraft />
      ))}
      {pane && queue.map((it) => <InQueue key={it.key} pane={pane} queued={it} />)}
      {own.map((it) => (
        <OnDevice key={it.key} letter={it} />
      ))}
    </>
  );
}

function InQueue({
  pane,
  queued: { key, text, problem },
  isDraft = false,
}: {
  pane: PaneView;
  queued: Queued;
  isDraft?: boolean;
}): JSX.Element {
  const { run, failure } = useAction();
  const replaces = problem?.remedy?.kind === "replace";
  const takeBack = (then: (pane: string, text: string) => void) => () =>
    run(async () => then(pane.id, (await call("pane.unqueue", { pane: pane.id, key })).text));
  return (
    <Bubble text={text}>
      {/* The actions below stand in for the problem's hint. */}
      <Complaint
        about={failure ?? (problem && { ...problem, hint: "", remedy: null, advice: "" })}
      />
      <div class="actions">
        {problem ? (
          <a href={link(pane.id, "terminal")}>See the terminal</a>
        ) : (
          <small role="status">
            {isDraft ? "Was in the input box" : "Waits until the agent is ready"}
          </small>
        )}
        {canAct.value && (
          <button class="plain" onClick={takeBack(backToDraft)}>
            Take back
          </button>
        )}
        {canAct.value && problem && (
          <button class="plain" onClick={takeBack((to, words) => post(to, words, replaces))}>
            {replaces ? "Replace the draft" : "Send again"}
          </button>
        )}
        {canAct.value && isDraft && (
          <button class="plain" onClick={takeBack(() => undefined)}>
            Discard
          </button>
        )}
      </div>
    </Bubble>
  );
}

function OnDevice({ letter }: { letter: Letter }): JSX.Element {
  const takeBack = () => {
    backToDraft(letter.pane, letter.text);
    discard(letter);
  };
  return (
    <Bubble text={letter.text}>
      <Complaint about={letter.refusal} />
      {letter.refusal ? (
        <button class="plain" onClick={takeBack}>
          Take back
        </button>
      ) : (
        <small role="status">
          {isDown.value ? "Will be sent when Rekindle is back" : "Sending…"}
        </small>
      )}
    </Bubble>
  );
}

function Bubble({ text, children }: { text: string; children: ComponentChildren }): JSX.Element {
  return (
    <div class="unsent">
      <p class="said user">{text}</p>
      {children}
    </div>
  );
}
