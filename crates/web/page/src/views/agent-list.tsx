import type { ComponentChildren, JSX } from "preact";
import type { PaneView } from "../protocol";
import { link, route } from "../state/route";
import { isBusy, nameOf, needsYou, placeOf } from "../state/status";
import { canAct, panes, session, tasks, unread } from "../state/world";
import { ContinueAll } from "./continuing";
import { messageRows } from "./messages";
import { orphanRows } from "./orphans";
import { Age, capital, Icon } from "./parts";
import { PushWarning } from "./push-settings";
import { Reply } from "./reply";
import { weightOf } from "./sleep";
import { Badges, TaskRow } from "./task/badges";

export function AgentList(): JSX.Element {
  const all = panes.value ?? [];
  const rest = all.filter((pane) => !needsYou(pane));
  const closed = tasks.value.filter((task) => all.every((pane) => pane.task !== task.name));
  const rows = (some: PaneView[]) => some.map((pane) => <PaneRow key={pane.id} pane={pane} />);
  return (
    <nav class="list" aria-label="Agents">
      <header class="bar">
        <div class="titles">
          <h1>Rekindle</h1>
          <p>
            {session.value?.machine}
            {session.value?.device.read_only && " · read-only"}
          </p>
        </div>
        <a class="round" href={link("settings")} aria-label="Settings">
          <Icon name="settings" />
        </a>
        <a class="round" href={link("search")} aria-label="Search">
          <Icon name="search" />
        </a>
        <a class="round" href={link("past")} aria-label="Past conversations">
          <Icon name="past" />
        </a>
        {canAct.value && (
          <a class="round primary" href={link("new")} aria-label="New agent">
            <Icon name="plus" />
          </a>
        )}
      </header>
      <div class="scrolls">
        <PushWarning />
        <ContinueAll panes={all} />
        {panes.value?.length === 0 && <p class="nothing">No agent is running.</p>}
        <Group title="Needs you" rows={rows(all.filter(needsYou))} />
        <Group title="Messages" rows={messageRows()} />
        <Group title="Working" rows={rows(rest.filter(isBusy))} />
        <Group title="Quiet" rows={rows(rest.filter((pane) => !isBusy(pane)))} />
        <Group title="Written for closed panes" rows={orphanRows()} />
        <Group
          title="Closed tasks"
          rows={closed.map((task) => (
            <TaskRow key={task.name} task={task} />
          ))}
        />
        <a class="all-tasks" href={link("tasks")}>
          All tasks, and removed ones
        </a>
        <a class="all-tasks" href={link("usage")}>
          Usage and quotas
        </a>
      </div>
    </nav>
  );
}

function Group({ title, rows }: { title: string; rows: ComponentChildren[] }): JSX.Element | null {
  if (rows.length === 0) return null;
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      <ul class="rows">{rows}</ul>
    </section>
  );
}

function PaneRow({ pane }: { pane: PaneView }): JSX.Element {
  const { words, glyph, tone } = pane.status;
  const note = unread.value.find((it) => it.pane === pane.id);
  const message = pane.message ?? (note && [note.title, note.body].filter(Boolean).join(": "));
  return (
    <li>
      <a
        class={`row ${tone}`}
        href={link(pane.id)}
        aria-current={route.value[0] === pane.id && "page"}
      >
        <span class="glyph" aria-hidden="true">
          {glyph}
        </span>
        <span class="name">
          <b>{nameOf(pane)}</b> <small>{placeOf(pane)}</small>
        </span>
        <Age since={pane.since} />
        {pane.first_prompt && <q>{pane.first_prompt}</q>}
        <span class="detail">
          <span class="state">{capital(words)}</span>
          {weightOf(pane)}
          {message && ` · ${message}`}
        </span>
        <Badges task={tasks.value.find((task) => task.name === pane.task)} />
      </a>
      <Reply pane={pane} />
    </li>
  );
}
