// All tasks, with those that have been removed and can be restored.
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { call } from "../../net/api";
import type { KeptTask } from "../../protocol";
import { baseName } from "../../state/status";
import { goTo, removalNotes } from "../../state/task-steps";
import { counted } from "../../state/words";
import { canAct, tasks } from "../../state/world";
import { useAction, useFetched } from "../hooks";
import { Complaint, Screen } from "../parts";
import { TaskRow } from "./badges";
import { Notes } from "./steps";

export function AllTasks(): JSX.Element {
  useEffect(() => () => (removalNotes.value = []), []);
  const { run, isBusy, failure } = useAction();
  const removed = useFetched(
    (signal) => call("task.list_removed", {}, signal),
    [tasks.value.length],
  );
  // Those of a host have its name and a colon before theirs, and are removed there.
  const merged = tasks.value.filter((it) => it.standing?.merged && !it.name.includes(":"));
  const only = merged.map((it) => it.name);
  const removeMerged = () => {
    if (confirm(`Remove ${only.join(", ")}? Each can be restored for 14 days.`))
      run(() => remove(only));
  };
  return (
    <Screen title="Tasks">
      <div class="scrolls">
        <div class="form tasks">
          <Notes notes={removalNotes.value} />
          <Complaint about={failure ?? removed.failure} />
          {canAct.value && only.length > 0 && (
            <button aria-disabled={isBusy} onClick={removeMerged}>
              Remove all merged
            </button>
          )}
          {tasks.value.length === 0 && <p>There are no tasks.</p>}
          <ul class="rows">
            {tasks.value.map((task) => (
              <TaskRow key={task.name} task={task} />
            ))}
          </ul>
          {Boolean(removed.value?.length) && <h2>Removed</h2>}
          {removed.value?.map((kept) => (
            <p class="spread" key={kept.id}>
              <span>
                <b>{kept.name}</b> <small>{baseName(kept.repository)}</small>
              </span>
              {canAct.value && (
                <button
                  aria-label={`Restore ${kept.name}`}
                  aria-disabled={isBusy}
                  onClick={() => run(() => restore(kept))}
                >
                  Restore
                </button>
              )}
            </p>
          ))}
        </div>
      </div>
    </Screen>
  );
}

async function remove(only: string[]): Promise<void> {
  const { removed, refusals } = await call("task.remove_merged", { only });
  removalNotes.value = [
    `Removed ${counted(removed.length, "task")}`,
    ...refusals.map((it) => it.message),
    ...removed.flatMap((it) => it.warnings),
  ];
}

async function restore({ id }: KeptTask): Promise<void> {
  const task = await call("task.restore", { task: id });
  // The warning with a remedy says how to reopen it, and its screen has a button for that.
  const warnings = task.warnings.filter((_, index) => !task.remedies?.[index]);
  goTo({ ...task, warnings, remedies: {} });
}
