import type { JSX } from "preact";
import { call } from "../net/api";
import type { Missing, PaneView } from "../protocol";
import { Kept } from "../state/kept";
import { canAct } from "../state/world";
import { Continuation } from "./continuing";
import { useAction } from "./hooks";
import { capital, Complaint, verbatim, word } from "./parts";

interface Props {
  pane: PaneView;
  isInTerminal: boolean;
}

/** For a pane that waits, whose turn or job was cut short, or whose agent lacks hooks. */
export function Revival({ pane, isInTerminal }: Props): JSX.Element | null {
  const { run, isBusy, failure } = useAction();
  const offer = offerFor(pane);
  if (pane.missing && pane.remedy?.kind === "relocate")
    return <Relocation pane={pane} missing={pane.missing} />;
  if (pane.remedy?.kind === "continue" || (pane.setback && pane.lifecycle === "working"))
    return <Continuation pane={pane} />;
  const step = pane.remedy?.kind === "command" && word(pane.remedy);
  // A shell whose agent was quit is in use again, and its terminal needs the room.
  const isShellAgain = pane.process === "live" && pane.remedy?.kind === "resume";
  if (!offer || (isInTerminal && isShellAgain)) return null;
  return (
    <section class="card" aria-label="This pane waits">
      <p>{offer.why}</p>
      {step && <p>{step}</p>}
      <Complaint about={failure} />
      {canAct.value && (
        <button
          class="primary"
          aria-disabled={isBusy}
          onClick={() => run(() => call(offer.method, { pane: pane.id }))}
        >
          {offer.verb}
        </button>
      )}
    </section>
  );
}

interface Offer {
  why: string;
  verb: string;
  method: "pane.resume" | "pane.arm";
}

function offerFor({ process, remedy, message, cut_job, quit_agent }: PaneView): Offer | undefined {
  switch (process === "resumable" ? "resume" : remedy?.kind) {
    case "resume": {
      const isBackInShell = process === "live" && quit_agent;
      const why = isBackInShell ? `${quit_agent.name} was quit` : (message ?? "");
      const verb = remedy?.kind === "start_fresh" ? "Start a new conversation" : "Resume";
      return { why: capital(why), verb, method: "pane.resume" };
    }
    case "install_hooks":
      return {
        why: "This agent needs Rekindle's hooks in its settings, for its chat and to come back after a reboot.",
        verb: "Add hooks",
        method: "pane.arm",
      };
    case "rerun":
      return {
        why: `This job was cut off: ${cut_job ?? ""}`,
        verb: "Run it again",
        method: "pane.resume",
      };
    default:
      return undefined;
  }
}

/** Where each missing path is now, as far as that has been typed. */
const places = new Kept<Record<string, string>>("places", {});

/** Resumes a pane whose program or directory is missing, with the one that the user gives. */
function Relocation({ pane, missing }: { pane: PaneView; missing: Missing }): JSX.Element {
  const { run, isBusy, failure } = useAction();
  const path = places.value[missing.path] ?? missing.likely ?? missing.path;
  const submit = (event: Event) => {
    event.preventDefault();
    const place = missing.what === "program" ? { program: path } : { directory: path };
    run(() => call("pane.resume", { pane: pane.id, ...place }));
  };
  return (
    <form class="card" aria-label="This pane waits" onSubmit={submit}>
      <p>
        Its {missing.what} is no longer at <code>{missing.path}</code>.
      </p>
      {canAct.value && (
        <label>
          Where it is now
          <input
            class="mono"
            required
            value={path}
            onInput={(event) => places.change({ [missing.path]: event.currentTarget.value })}
            {...verbatim}
          />
        </label>
      )}
      <Complaint about={failure} />
      {canAct.value && (
        <button class="primary" aria-disabled={isBusy}>
          Resume
        </button>
      )}
    </form>
  );
}
