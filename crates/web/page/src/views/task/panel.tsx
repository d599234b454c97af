// Where a task stands, and its pull request.
import type { JSX } from "preact";
import { call } from "../../net/api";
import type { CheckState, PullRequestView, TaskView, Tone } from "../../protocol";
import { counted } from "../../state/words";
import { canAct, tasks } from "../../state/world";
import { useAction, useFetched } from "../hooks";
import { capital, Complaint, sentence } from "../parts";
import { Badges } from "./badges";
import { Steps } from "./steps";

const TONES: Record<CheckState, Tone> = {
  failed: "failed",
  pending: "working",
  passed: "done",
  skipped: "quiet",
};

export function TaskPanel({ name }: { name: string }): JSX.Element {
  // This has the server look at it now. What that finds reaches the list, as every later change does.
  const { failure } = useFetched((signal) => call("task.show", { task: name }, signal), [name]);
  const task = tasks.value.find((it) => it.name === name);
  return (
    <section class="scrolls" tabIndex={0} aria-label="Task">
      <div class="form">
        {task ? <Standing task={task} /> : <Complaint about={failure} />}
        {task?.pull_request && <PullRequest task={name} found={task.pull_request} />}
        {task && canAct.value && <Steps task={task} />}
      </div>
    </section>
  );
}

function Standing({ task }: { task: TaskView }): JSX.Element {
  const { branch, base, standing, warnings } = task;
  return (
    <div class="card">
      <Badges task={task} />
      <p>
        Branch <code>{branch}</code>, from <code>{base}</code>.{" "}
        {standing &&
          `It has ${counted(standing.commits, "unmerged commit")} and ${counted(standing.changed, "uncommitted file")}.`}
      </p>
      {warnings.map((warning) => (
        <p class="complaint">{sentence(warning)}</p>
      ))}
    </div>
  );
}

function PullRequest({ task, found }: { task: string; found: PullRequestView }): JSX.Element {
  const { run, isBusy, failure } = useAction();
  const refresh = () => run(() => call("task.checks", { task }));
  return (
    <section class="card" aria-label="Pull request">
      <p class="spread">
        <Outward url={found.url}>{`Pull request #${found.number}`}</Outward>
        <button class="plain" aria-disabled={isBusy} onClick={refresh}>
          Refresh
        </button>
      </p>
      {found.checks.map(({ name, state, url }) => (
        <p class="spread">
          <Outward url={url}>{name}</Outward>
          <span class={`state ${TONES[state]}`}>{capital(state)}</span>
        </p>
      ))}
      <Complaint about={failure} />
    </section>
  );
}

/** Anyone may have written the address, so only that of a web page becomes a link. */
function Outward({ url, children }: { url: string | null; children: string }): JSX.Element {
  if (!url || !/^https?:\/\//.test(url)) return <span>{children}</span>;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}
