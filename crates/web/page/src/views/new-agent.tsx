import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { split } from "shlex";
import { call } from "../net/api";
import type { Params } from "../protocol";
import { link } from "../state/route";
import { baseName } from "../state/status";
import { panes, session } from "../state/world";
import { useAction, useFetched } from "./hooks";
import { Complaint, Screen, verbatim } from "./parts";

/** Git's name for what the main checkout has. The directory may be another task's worktree. */
const REPOSITORY_BASE = "main-worktree/HEAD";

/** A task that waits for a word about its repository's set-up command. */
interface Untrusted {
  task: Params<"task.new">;
  command: string;
}

export function NewAgent(): JSX.Element {
  const agents = useFetched((signal) => call("agent.list", {}, signal), []);
  const runnable = agents.value?.filter((it) => it.executable) ?? [];
  const directories = [...new Set(panes.value?.map((it) => it.git?.repository ?? it.cwd))];
  const [usual] = useState(() => localStorage.getItem("directory") ?? directories[0] ?? "~");
  const [directory, setDirectory] = useState(usual);
  const known = panes.value?.find((it) => [it.cwd, it.git?.repository].includes(directory));
  const [isTask, setIsTask] = useState(false);
  const [untrusted, setUntrusted] = useState<Untrusted | null>(null);
  const { run, isBusy, failure } = useAction();

  const start = async (form: FormData) => {
    const field = (name: string) => (form.get(name) as string).trim();
    const cwd = field("directory").replace(/^~(?=\/|$)/, () => session.value?.home ?? "~");
    const [agent, name, flags] = [field("agent"), field("name"), split(field("flags"))];
    const prompt = field("prompt") || null;
    localStorage.setItem("directory", field("directory"));
    if (!isTask) {
      const argv = [agent, ...flags];
      open((await call("pane.new", { argv, cwd, prompt, name: name || null })).id);
      return;
    }
    const task = { name, cwd, agent, flags, prompt, base: field("base") || REPOSITORY_BASE };
    const { command, trusted } = await call("task.trust", { cwd });
    if (command && !trusted) setUntrusted({ task, command });
    else await startTask(task);
  };
  const decide = ({ task, command }: Untrusted, trusts: boolean) => {
    setUntrusted(null);
    run(async () => {
      if (trusts) await call("task.trust", { cwd: task.cwd, command });
      await startTask({ ...task, no_setup: !trusts });
    });
  };
  return (
    <Screen title="New agent">
      <div class="scrolls">
        <form
          class="form"
          onInput={() => setUntrusted(null)}
          onSubmit={(event) => {
            event.preventDefault();
            const form = new FormData(event.currentTarget);
            run(() => start(form));
          }}
        >
          <label>
            Agent
            <select name="agent" required>
              {runnable.map((it) => (
                <option value={baseName(it.executable ?? "")}>{it.display_name ?? it.name}</option>
              ))}
            </select>
          </label>
          {agents.value && runnable.length === 0 && <p>No agent is on your login shell's PATH.</p>}
          <label>
            Directory
            <input
              name="directory"
              list="directories"
              required
              defaultValue={usual}
              onInput={(event) => setDirectory(event.currentTarget.value.trim())}
              {...verbatim}
            />
          </label>
          <datalist id="directories">
            {directories.map((it) => (
              <option value={it} />
            ))}
          </datalist>
          <label>
            Prompt
            <textarea name="prompt" rows={4} placeholder="What to do, if you like" />
          </label>
          <label class="check">
            <input
              type="checkbox"
              checked={isTask}
              onInput={(event) => setIsTask(event.currentTarget.checked)}
            />
            As a task, on its own branch and worktree
          </label>
          <label>
            Name
            <input name="name" required={isTask} {...verbatim} />
          </label>
          {isTask && (
            <label>
              Base
              <input
                name="base"
                placeholder={known?.git?.base ?? "The repository's own branch"}
                {...verbatim}
              />
            </label>
          )}
          <label>
            Flags
            <input name="flags" class="mono" placeholder="As in a shell" {...verbatim} />
          </label>
          <Complaint about={failure ?? agents.failure} />
          {untrusted ? (
            <section class="card decision" role="alert">
              <p>This repository sets each task up with:</p>
              <pre class="wraps">{untrusted.command}</pre>
              <div class="buttons">
                <button type="button" onClick={() => decide(untrusted, false)}>
                  Start without it
                </button>
                <button type="button" class="primary" onClick={() => decide(untrusted, true)}>
                  Trust and run
                </button>
              </div>
            </section>
          ) : (
            <button class="primary" aria-disabled={isBusy}>
              {isBusy ? "Starting…" : "Start"}
            </button>
          )}
        </form>
      </div>
    </Screen>
  );
}

async function startTask(task: Params<"task.new">): Promise<void> {
  open((await call("task.new", task)).pane ?? "");
}

/** Unless the user has gone elsewhere meanwhile. */
function open(pane: string): void {
  if (location.hash === link("new")) location.replace(link(pane));
}
