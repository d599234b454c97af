import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { PaneView } from "../../protocol";
import { type Attempt, attemptsIn, forget, wordsOf } from "../../state/answers";
import { backToDraft } from "../../state/drafts";
import { Complaint } from "../parts";
import { Card } from "./card";

/** One request at a time, so that none slides under a finger when another is answered. */
export function Decisions({ pane }: { pane: PaneView }): JSX.Element {
  const { decisions } = pane;
  const [wanted, setWanted] = useState<string>();
  const last = useRef<string>(undefined);
  const find = (id?: string) => decisions.find((it) => it.id === id);
  const shown = find(wanted) ?? find(last.current) ?? decisions[0];
  last.current = shown?.id;
  const at = decisions.findIndex((it) => it === shown);
  const lapsed = Object.entries(attemptsIn(pane.id)).filter(
    ([id, it]) => !find(id) && !it.isSending && (it.failure ?? wordsOf(it)),
  );
  return (
    <>
      {lapsed.map(([id, attempt]) => (
        <Lapsed key={id} pane={pane.id} decision={id} attempt={attempt} />
      ))}
      {shown && (
        <Card key={shown.id} pane={pane} listed={shown}>
          {decisions.length > 1 && (
            <button
              class="plain"
              onClick={() => setWanted(decisions[(at + 1) % decisions.length]?.id)}
            >
              {at + 1} of {decisions.length} ›
            </button>
          )}
        </Card>
      )}
    </>
  );
}

interface LapsedProps {
  pane: string;
  decision: string;
  attempt: Attempt;
}

/** For a request that ended while an answer to it was being written, or had failed. */
function Lapsed({ pane, decision, attempt }: LapsedProps): JSX.Element {
  const words = wordsOf(attempt);
  const keep = () => {
    backToDraft(pane, words);
    forget(pane, decision);
  };
  return (
    <section class="card" aria-label="A request that is over">
      {attempt.mayHaveArrived ? (
        <p>
          That request is over. The reply to your answer was lost, so see the chat for whether it
          arrived.
        </p>
      ) : (
        <>
          <p>That request is over{attempt.failure ? "." : ", and what you wrote was not sent."}</p>
          <Complaint about={attempt.failure} />
        </>
      )}
      {words && <p class="verbatim">{words}</p>}
      <div class="buttons">
        <button onClick={() => forget(pane, decision)}>Close</button>
        {words && !attempt.mayHaveArrived && <button onClick={keep}>Use as a prompt</button>}
      </div>
    </section>
  );
}
