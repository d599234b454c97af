// What several views are made of.
import { signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { call } from "../net/api";
import type { Params, Error as Problem, Remedy } from "../protocol";
import { link } from "../state/route";
import { useAction } from "./hooks";

const ICONS = {
  back: "m15 5-7 7 7 7",
  plus: "M12 5v14M5 12h14",
  past: "M12 7v5l3 2m6-2a9 9 0 1 1-18 0 9 9 0 0 1 18 0",
  search: "m20 20-4.5-4.5M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0",
  settings: "M4 7h9m4 0h3M4 17h3m4 0h9M15 4v6M9 14v6",
  send: "M12 19V5m-6 6 6-6 6 6",
  stop: "M7 7h10v10H7z",
  moon: "M20 14a8 8 0 1 1-10-10 7 7 0 0 0 10 10z",
  sun: "M16 12a4 4 0 1 1-8 0 4 4 0 0 1 8 0M12 3v2m0 14v2M3 12h2m14 0h2M6 6l1 1m10 10 1 1M6 18l1-1M17 7l1-1",
  close: "M6 6l12 12M18 6 6 18",
};

export function Icon({ name }: { name: keyof typeof ICONS }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

interface ScreenProps {
  title: string;
  subtitle?: ComponentChildren;
  tools?: ComponentChildren;
  /** Where its arrow leads, if not to the list of agents. */
  back?: { href: string; label: string };
  children: ComponentChildren;
}

/** Its heading takes the focus, so that a screen reader says where the page has gone. */
export function Screen({ title, subtitle, tools, back, children }: ScreenProps): JSX.Element {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus(), []);
  return (
    <>
      <header class="bar">
        <a class="round back" href={back?.href ?? link()} aria-label={back?.label ?? "All agents"}>
          <Icon name="back" />
        </a>
        <div class="titles">
          <h1 ref={heading} tabIndex={-1}>
            {title}
          </h1>
          <p>{subtitle}</p>
        </div>
        {tools}
      </header>
      {children}
    </>
  );
}

export function Complaint({ about }: { about: Problem | null | undefined }): JSX.Element | null {
  if (!about) return null;
  const { message, hint, remedy, advice = "" } = about;
  return (
    <p class="complaint" role="alert">
      <strong>{sentence(message)}</strong> {sentence(remedy ? advice : hint)}{" "}
      {remedy && word(remedy)}
    </p>
  );
}

/** It stays until it is dismissed, since what it tells of has already happened. */
export function Warning(props: {
  onDismiss: () => void;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class="notice warning">
      <div role="alert" tabIndex={0}>
        {props.children}
      </div>
      <button class="round" aria-label="Dismiss" onClick={props.onDismiss}>
        <Icon name="close" />
      </button>
    </div>
  );
}

/** A pane's own screen has the button for each step, so a remedy leads there. */
export function word(remedy: Remedy): ComponentChildren {
  switch (remedy.kind) {
    case "resume":
    case "rerun":
    case "relocate":
      return <a href={link(remedy.pane)}>Resume it first.</a>;
    case "resume_without":
      return (
        <ResumeButton params={{ pane: remedy.pane, force: true }}>Resume without them</ResumeButton>
      );
    case "start_fresh":
      return (
        <ResumeButton params={{ pane: remedy.pane, fresh: true }}>
          Start a new conversation
        </ResumeButton>
      );
    case "skip_setup":
      // The form that has sent the task has the button.
      return null;
    case "continue":
      return <a href={link(remedy.pane)}>Have it continue.</a>;
    case "replace":
      return <a href={link(remedy.pane, "chat")}>Replace the draft there.</a>;
    case "install_hooks":
      return <a href={link(remedy.pane)}>Add its hooks.</a>;
    case "answer":
      return <a href={link(remedy.pane, "chat")}>Answer what it asks.</a>;
    case "look":
    case "attach":
      return <a href={link(remedy.pane, "terminal")}>See its terminal.</a>;
    case "close":
      return <a href={link(remedy.pane)}>Close that pane first.</a>;
    case "wait":
      return "Wait for the end of its turn.";
    case "list_panes":
      return <a href={link()}>See all agents.</a>;
    case "command":
      return (
        <>
          On {remedy.host ?? "your machine"}, <code>rekindle {remedy.arguments}</code>{" "}
          {remedy.effect}.
        </>
      );
  }
}

function ResumeButton(props: { params: Params<"pane.resume">; children: string }): JSX.Element {
  const { run, isBusy, failure } = useAction();
  const resume = () => run(() => call("pane.resume", props.params));
  return (
    <>
      <button type="button" aria-disabled={isBusy} onClick={resume}>
        {props.children}
      </button>
      {failure && sentence(failure.message)}
    </>
  );
}

/** The server writes for a terminal: in lower case, and with commands in backquotes. */
export function sentence(text: string): ComponentChildren {
  const whole = text.replace(/^[a-z]+\b/, capital).replace(/[^.!?]$/, "$&.");
  return whole.split("`").map((part, index) => (index % 2 ? <code>{part}</code> : part));
}

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

const now = signal(Date.now());
setInterval(() => (now.value = Date.now()), 20_000);

export function Age({ since }: { since: number }): JSX.Element {
  const minutes = Math.floor((Math.max(now.value, Date.now()) / 1000 - since) / 60);
  const units = [
    [1440, "d"],
    [60, "h"],
    [1, "m"],
  ] as const;
  const unit = units.find(([length]) => minutes >= length);
  return (
    <time dateTime={new Date(since * 1000).toISOString()}>
      {unit ? `${Math.floor(minutes / unit[0])}${unit[1]}` : "now"}
    </time>
  );
}

interface FoldedProps {
  style: string;
  summary: ComponentChildren;
  /** Its inside is made only when it is wanted. */
  open: () => ComponentChildren;
  startsOpen?: boolean;
}

export function Folded({ style, summary, open, startsOpen = false }: FoldedProps): JSX.Element {
  const [isOpen, setIsOpen] = useState(startsOpen);
  return (
    <details class={style} open={isOpen} onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && open()}
    </details>
  );
}

/** For a field that takes a name or a path. */
export const verbatim = { autocapitalize: "off", autocomplete: "off", spellcheck: false } as const;
