import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { DecisionRequest, DecisionView, PaneView } from "../../protocol";
import { amend, type Answering, attemptAt, failureOf, fittedTo, send } from "../../state/answers";
import { link } from "../../state/route";
import { canAct } from "../../state/world";
import "../../styles/decision.css";
import { capital, Complaint } from "../parts";
import { Buttons, Coverage } from "./buttons";
import { Questions } from "./questions";
import { Reader } from "./reader";
import { Request } from "./request";
import { useWhole } from "./whole";

/** A finger may be on its way to whatever was here before. */
const REACTION_MS = 500;
const TITLES: Record<DecisionRequest["kind"], string> = {
  command: "Run this command?",
  edit: "Make this edit?",
  tool: "Use this tool?",
  plan: "Follow this plan?",
  questions: "The agent asks",
  dialog: "The agent asks",
};

interface CardProps {
  pane: PaneView;
  listed: DecisionView;
  /** They are put beside its title. */
  children: ComponentChildren;
}

export function Card({ pane, listed, children }: CardProps): JSX.Element {
  const { whole, isLatest, failure, retry } = useWhole(pane, listed);
  const [isFull, setIsFull] = useState(false);
  const digest = whole?.digest ?? null;
  const attempt = fittedTo(digest, attemptAt(pane.id, listed.id));
  const refusal = failureOf(attempt);
  // The request may have changed with no event to tell of it.
  useEffect(() => {
    if (refusal?.code === "stale_decision") retry();
  }, [refusal]);
  const answering: Answering = {
    attempt,
    isReady: useHasSettled(
      isLatest ? [digest, listed.revision, attempt.isExplaining].join() : null,
    ),
    change: (changes) =>
      amend(pane.id, listed.id, { digest, answers: attempt.answers, ...changes }),
    reply(reply) {
      // The button is about to go.
      document.querySelector<HTMLElement>("main .scrolls")?.focus({ preventScroll: true });
      send(pane.id, listed.id, { ...reply, digest });
    },
  };
  // An older server tells a request for permission only by its options.
  const isPermission = listed.permission || listed.options.join() === "allow,deny";
  const terminal = <a href={link(pane.id, "terminal")}>Open the terminal</a>;
  return (
    <section
      class={isFull ? "card decision is-full" : "card decision"}
      aria-label={isPermission ? "Permission request" : "Question"}
    >
      <header>
        <h2>{TITLES[whole?.request.kind ?? "dialog"]}</h2>
        {children}
        <button class="plain" onClick={() => setIsFull(!isFull)}>
          {isFull ? "Shrink" : "Expand"}
        </button>
      </header>
      <Reader>
        {!whole && <p class="verbatim">{listed.prompt}</p>}
        {whole?.request.kind === "questions" ? (
          <Questions
            questions={whole.request.questions}
            isOpen={canAct.value && !whole.obstacle}
            answering={answering}
          />
        ) : (
          whole && <Request request={whole.request} />
        )}
        {whole && <Coverage whole={whole} />}
      </Reader>
      {!isLatest && !failure && <small role="status">Fetching all of it…</small>}
      <Complaint about={failure ?? refusal} />
      {failure && <button onClick={retry}>Try again</button>}
      {whole?.obstacle ? (
        <p class="obstacle">
          {capital(whole.obstacle).replace(/\.?$/, ".")} {terminal}
        </p>
      ) : (
        (failure ?? (refusal && !refusal.remedy)) && terminal
      )}
      {whole && isLatest && canAct.value && <Buttons whole={whole} answering={answering} />}
    </section>
  );
}

/** Whether what is `shown` has been the same for a moment. It is `null` while nothing can be read. */
function useHasSettled(shown: string | null): boolean {
  const [settled, setSettled] = useState<string | null>(null);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(shown), REACTION_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return shown !== null && settled === shown;
}
