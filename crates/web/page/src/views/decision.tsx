import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { call } from "../net/api";
import type { DecisionView } from "../protocol";
import { link } from "../state/route";
import { canAct } from "../state/world";
import { useAction } from "./hooks";
import { capital, Complaint } from "./parts";

/** A finger may be on its way to whatever was here before. */
const REACTION_MS = 500;

export function Decision({
  pane,
  decision,
}: {
  pane: string;
  decision: DecisionView;
}): JSX.Element {
  const { run, isBusy, failure } = useAction();
  const [isNew, setIsNew] = useState(true);
  useEffect(() => {
    const timer = setTimeout(() => setIsNew(false), REACTION_MS);
    return () => clearTimeout(timer);
  }, []);

  const { id, prompt, options } = decision;
  const isPermission = options.join() === "allow,deny";
  const answer = (choice: string) => {
    // The button is about to go.
    document.querySelector<HTMLElement>("main .scrolls")?.focus({ preventScroll: true });
    return call("pane.answer", { pane, decision: id, choice });
  };
  const button = (choice: string, label: string, style?: string) => (
    <button
      class={style}
      disabled={isNew}
      aria-disabled={isBusy}
      onClick={() => run(() => answer(choice))}
    >
      {label}
    </button>
  );
  const needsTerminal =
    prompt.endsWith("…") || options.length === 0 || failure?.code === "not_answerable";
  return (
    <section class="card decision" aria-label={isPermission ? "Permission request" : "Question"}>
      <p tabIndex={0} class={isPermission ? "mono" : undefined}>
        {isPermission ? capital(prompt).replaceAll(" ↵ ", " ↵\n") : prompt}
      </p>
      {needsTerminal && <a href={link(pane, "terminal")}>See all of it in the terminal</a>}
      <Complaint about={failure} />
      {canAct.value && (
        <div class={isPermission ? "buttons" : "buttons options"}>
          {isPermission
            ? [button("deny", "Deny"), button("allow", "Allow", "primary")]
            : [...options.map((it) => button(it, it)), button("deny", "Dismiss", "plain")]}
        </div>
      )}
    </section>
  );
}
