import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { call, Failure } from "../net/api";
import { link } from "../state/route";
import {
  directoryOf,
  type Fields,
  form,
  isTask,
  SHELL,
  start,
  startedPane,
} from "../state/start-form";
import { baseName } from "../state/status";
import { panes } from "../state/world";
import { useAction, useFetched } from "./hooks";
import { Complaint, Screen, verbatim } from "./parts";
import { DirectoryField } from "./projects";
import { spelledOut } from "./spelling";

/** What a task's set-up needs a word about. It stays while the user watches the set-up elsewhere. */
const setup = signal<{ untrusted?: string; failure?: Failure } | null>(null);

export function NewAgent(): JSX.Element {
  const agents = useFetched((signal) => call("agent.list", {}, signal), []);
  const choices = new Map<string, string>();
  for (const { executable, display_name, name } of agents.value ?? [])
    if (executable) choices.set(baseName(executable), display_name ?? name);
  if (agents.value) choices.set(SHELL, "None: a shell");
  const latest = panes.value?.[0];
  const fields: Fields = { ...form.value };
  fields.agent ??= [...choices.keys()][0] ?? null;
  fields.directory ??= latest?.git?.repository ?? latest?.cwd ?? "~";
  if (fields.agent && !choices.has(fields.agent)) choices.set(fields.agent, fields.agent);

  const { run, isBusy, failure } = useAction();
  const attempt = (work: () => Promise<void>) =>
    run(() => {
      setup.value = null;
      form.change(fields);
      return work();
    });
  const text = (name: "prompt" | "name" | "base" | "branch" | "flags") => ({
    value: fields[name],
    onInput: (event: { currentTarget: { value: string } }) =>
      form.change({ [name]: event.currentTarget.value }),
  });
  const known = panes.value?.find((it) =>
    [it.cwd, it.git?.repository].includes(directoryOf(fields)),
  );
  const [isAgent, started] = [fields.agent !== SHELL, startedPane()];
  const untrusted = setup.value?.untrusted;
  return (
    <Screen title={isAgent ? "New agent" : "New shell"}>
      {started && !setup.value && (
        <p class="notice" role="status">
          {started.process === "restoring" ? "It is starting." : "This has been started."}{" "}
          <a href={link(started.id)}>Open it.</a>
        </p>
      )}
      <div class="scrolls">
        <form
          class="form"
          onInput={() => (setup.value = null)}
          onSubmit={(event) => {
            event.preventDefault();
            attempt(() => startIfTrusted(fields));
          }}
        >
          <label>
            Agent
            <select
              required
              value={fields.agent ?? ""}
              onInput={(event) => form.change({ agent: event.currentTarget.value })}
            >
              {[...choices].map(([program, name]) => (
                <option value={program}>{name}</option>
              ))}
            </select>
          </label>
          {agents.value?.every((it) => !it.executable) && (
            <p>No agent is on your login shell's PATH.</p>
          )}
          <DirectoryField
            value={fields.directory}
            onChange={(directory) => {
              setup.value = null;
              form.change({ directory });
            }}
          />
          {isAgent && (
            <>
              <label>
                Prompt
                <textarea rows={4} placeholder="What to do, if you like" {...text("prompt")} />
              </label>
              <label class="check">
                <input
                  type="checkbox"
                  checked={fields.isTask}
                  onInput={(event) => form.change({ isTask: event.currentTarget.checked })}
                />
                As a task, on its own branch and worktree
              </label>
            </>
          )}
          <label>
            Name
            <input required={isTask(fields)} {...text("name")} {...verbatim} />
          </label>
          {isTask(fields) && (
            <label>
              Base
              <input
                placeholder={known?.git?.base ?? "The repository's own branch"}
                {...text("base")}
                {...verbatim}
              />
            </label>
          )}
          {isTask(fields) && (
            <label>
              Branch to take up
              <input placeholder="None: make a new one" {...text("branch")} {...verbatim} />
            </label>
          )}
          {isAgent && (
            <label>
              Flags
              <input class="mono" placeholder="As in a shell" {...text("flags")} {...verbatim} />
            </label>
          )}
          <Complaint about={failure ?? setup.value?.failure ?? agents.failure} />
          {untrusted && (
            <section class="card" role="alert">
              <p>This repository sets each task up with:</p>
              <pre class="wraps">{spelledOut(untrusted)}</pre>
            </section>
          )}
          <div class="buttons">
            {setup.value && (
              <button
                type="button"
                ref={reveal}
                onClick={() => attempt(() => startAndOpen(fields, true))}
              >
                Start without it
              </button>
            )}
            {untrusted ? (
              <button
                type="button"
                class="primary"
                onClick={() => attempt(() => trustAndStart(fields, untrusted))}
              >
                Trust and run
              </button>
            ) : (
              <button class="primary" aria-disabled={isBusy}>
                {isBusy ? "Starting…" : "Start"}
              </button>
            )}
          </div>
        </form>
      </div>
    </Screen>
  );
}

async function startIfTrusted(fields: Fields): Promise<void> {
  const found = isTask(fields) && (await call("task.trust", { cwd: directoryOf(fields) }));
  if (found && found.command && !found.trusted) setup.value = { untrusted: found.command };
  else await startAndOpen(fields);
}

async function trustAndStart(fields: Fields, command: string): Promise<void> {
  await call("task.trust", { cwd: directoryOf(fields), command });
  await startAndOpen(fields);
}

async function startAndOpen(fields: Fields, skipsSetup = false): Promise<void> {
  try {
    const started = await start(fields, skipsSetup);
    // The user may have gone elsewhere meanwhile.
    if (location.hash === link("new")) location.replace(started);
  } catch (thrown) {
    const failure = Failure.of(thrown);
    if (failure.remedy?.kind !== "skip_setup") throw failure;
    setup.value = { failure };
  }
}

/** On a small screen, what comes with a failed set-up is below the edge. */
function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}
