import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../../net/api";
import type { TurnView } from "../../protocol";
import { counted } from "../../state/words";
import { canAct } from "../../state/world";
import { useAction } from "../hooks";
import { Complaint, sentence } from "../parts";

export function UndoTurn({ pane, turn }: { pane: string; turn: TurnView }): JSX.Element | null {
  const { run, isBusy, failure } = useAction();
  const [outcome, setOutcome] = useState<string[]>([]);
  if (!canAct.value || !turn.files) return null;
  const [verb, done] = turn.undone ? ["Redo", "put back"] : ["Undo", "undid"];
  const undo = async () => {
    setOutcome([]);
    const { files, warnings } = await call("pane.undo", {
      pane,
      turn: turn.number,
      redo: turn.undone,
      // The diff is in sight, with its warnings.
      force: true,
    });
    setOutcome([`${done} turn ${turn.number} in ${counted(files.length, "file")}`, ...warnings]);
  };
  const ask = () => {
    const question = `${verb} turn ${turn.number}? Later changes stay, and the agent is told with its next prompt.`;
    if (confirm(question)) run(undo);
  };
  return (
    <>
      <button aria-disabled={isBusy} onClick={ask}>
        {verb} this turn
      </button>
      <Complaint about={failure} />
      {outcome.length > 0 && (
        <p class="caveat" role="status">
          {outcome.map((it) => [sentence(it), " "])}
        </p>
      )}
    </>
  );
}
