import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Answering, Reply } from "../../state/answers";
import { answersTo, takesOneTap } from "./questions";
import type { Whole } from "./whole";

/** If what "always" covers is longer than this, it is scrolled with the request. */
const LONGEST_ON_BUTTON = 120;

interface Props {
  whole: Whole;
  answering: Answering;
}

export function Buttons({ whole, answering }: Props): JSX.Element {
  const { attempt, isReady, change, reply } = answering;
  const { request, options, always, obstacle, takes_deny, takes_reason } = whole;
  const button = (label: ComponentChildren, answer: Reply | undefined, style?: string) => (
    <button
      class={style}
      disabled={!isReady || !answer}
      aria-disabled={attempt.isSending}
      onClick={() => answer && reply(answer)}
    >
      {label}
    </button>
  );
  const questions = request.kind === "questions" ? request.questions : undefined;
  const deny = questions ? "Dismiss" : "Deny";
  if (attempt.isExplaining && takes_reason)
    return (
      <>
        <Reason answering={answering} />
        <div class="buttons">
          <button onClick={() => change({ isExplaining: false })}>Back</button>
          {button(
            deny,
            { choice: "deny", reason: attempt.reason?.trim() ? attempt.reason : null },
            "primary",
          )}
        </div>
      </>
    );

  const choices = questions || obstacle ? [] : options;
  const others = choices.filter((it) => !["allow", "always", "deny"].includes(it));
  const answers = questions && answersTo(questions, attempt);
  const needsSend = questions && !obstacle && (!takesOneTap(questions) || answers?.[0]?.text);
  const covers =
    always && always.length > LONGEST_ON_BUTTON ? "See the end of the request" : always;
  const alwaysLabel = (
    <>
      Always allow <small>{covers}</small>
    </>
  );
  return (
    <>
      {others.map((it) => button(it, { choice: it }))}
      <div class="buttons">
        {takes_deny && button(deny, { choice: "deny" })}
        {takes_deny && takes_reason && (
          <button class="plain" onClick={() => change({ isExplaining: true })}>
            {deny} and say why
          </button>
        )}
        {choices.includes("allow") && button("Allow", { choice: "allow" }, "primary")}
        {needsSend && button("Answer", answers && { answers }, "primary")}
      </div>
      {always && !obstacle && button(alwaysLabel, { choice: "always" }, "described")}
    </>
  );
}

/** What "always" covers, where that is too long for its button. */
export function Coverage({ whole: { always } }: Pick<Props, "whole">): JSX.Element | null {
  if (!always || always.length <= LONGEST_ON_BUTTON) return null;
  return <small class="verbatim">Always: {always}</small>;
}

function Reason({ answering: { attempt, change } }: Pick<Props, "answering">): JSX.Element {
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => box.current?.focus(), []);
  return (
    <textarea
      ref={box}
      rows={2}
      aria-label="Reason"
      placeholder="Why, or what to do instead"
      value={attempt.reason ?? ""}
      onInput={(event) => change({ reason: event.currentTarget.value })}
    />
  );
}
