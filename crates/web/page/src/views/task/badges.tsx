import type { JSX } from "preact";
import type { TaskView } from "../../protocol";
import { link } from "../../state/route";
import { baseName } from "../../state/status";

export function Badges({ task }: { task: TaskView | undefined }): JSX.Element | null {
  if (!task?.badges.length) return null;
  return (
    <span class="badges">
      {task.badges.map(({ words, tone }) => (
        <span class={`state ${tone}`}>{words} </span>
      ))}
    </span>
  );
}

export function TaskRow({ task }: { task: TaskView }): JSX.Element {
  return (
    <li>
      <a class="row quiet" href={task.pane ? link(task.pane, "task") : link("task", task.name)}>
        <span class="glyph" aria-hidden="true">
          {task.pane ? "○" : "■"}
        </span>
        <span class="name">
          <b>{task.name}</b> <small>{baseName(task.repository)}</small>
        </span>
        <Badges task={task} />
      </a>
    </li>
  );
}
