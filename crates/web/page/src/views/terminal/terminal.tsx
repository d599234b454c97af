import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { call } from "../../net/api";
import type { PaneView } from "../../protocol";
import { canAct } from "../../state/world";
import { useStickyScroll } from "../chat/scroll";
import { useFetched } from "../hooks";
import { Complaint } from "../parts";
import { LiveScreen } from "./live-screen";

/** The key's name in the protocol, what its button shows, and what that is called. */
const KEYS = [
  ["Esc", "Esc", "Esc"],
  ["Tab", "Tab", "Tab"],
  ["S-Tab", "⇧Tab", "Shift+Tab"],
  ["PageUp", "PgUp", "PgUp"],
  ["Up", "↑", "Up"],
  ["PageDown", "PgDn", "PgDn"],
  ["Ctrl", "Ctrl", "Ctrl"],
  ["Backspace", "⌫", "Backspace"],
  ["Enter", "⏎", "Enter"],
  ["Left", "←", "Left"],
  ["Down", "↓", "Down"],
  ["Right", "→", "Right"],
] as const;
const MOST_LINES = 5000;

export function TerminalView({ pane }: { pane: PaneView }): JSX.Element {
  const [isText, setIsText] = useState(false);
  const toggle = (
    <button class="plain" onClick={() => setIsText(!isText)}>
      {isText ? "Live screen" : "History as text"}
    </button>
  );
  if (!isText && pane.keeper_pid !== null)
    return <Live key={pane.keeper_pid} pane={pane.id} toggle={toggle} />;
  return (
    <>
      {pane.keeper_pid !== null && <div class="tools">{toggle}</div>}
      <History pane={pane} />
    </>
  );
}

/** Also for a screen reader, and for a pane that has ended. */
function History({ pane }: { pane: PaneView }): JSX.Element {
  const { value, failure } = useFetched(
    (signal) => call("pane.read", { pane: pane.id, history: true }, signal),
    [pane.since],
  );
  return (
    <section class="scrolls" ref={useStickyScroll().box} tabIndex={0} aria-label="History">
      <div>
        <Complaint about={failure} />
        <pre class="wraps history">
          {value?.text.trimEnd().split("\n").slice(-MOST_LINES).join("\n")}
        </pre>
      </div>
    </section>
  );
}

function Live({ pane, toggle }: { pane: string; toggle: JSX.Element }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const [screen, setScreen] = useState<LiveScreen | null>(null);
  const { value: xterm, failure } = useFetched(() => import("./xterm"), []);
  const canType = canAct.value;
  useEffect(() => {
    if (!xterm || !box.current) return;
    const opened = new LiveScreen(xterm, box.current, pane, canType);
    setScreen(opened);
    return () => opened.close();
  }, [xterm, canType]);

  // Or a phone would fold its keyboard away.
  const keepFocus = (event: Event) => event.preventDefault();
  return (
    <>
      <div class="tools">
        {toggle}
        {screen && canType && (
          <button class="plain" onClick={() => screen.takeOver(!screen.isTakenOver.value)}>
            {screen.isTakenOver.value ? "Give its size back" : "Fit to this screen"}
          </button>
        )}
      </div>
      <Complaint about={failure ?? screen?.failure.value} />
      <div
        class="screen"
        ref={box}
        tabIndex={0}
        role="group"
        aria-label="Terminal. Shift+Escape leaves it"
      />
      {screen && canType && (
        <div class="keys" role="group" aria-label="Keys" onPointerDown={keepFocus}>
          {KEYS.map(([key, face, name]) => (
            <button
              aria-label={name}
              aria-pressed={key === "Ctrl" ? screen.holdsCtrl.value : undefined}
              onClick={() => tap(screen, key)}
            >
              {face}
            </button>
          ))}
        </div>
      )}
    </>
  );
}

function tap(screen: LiveScreen, key: (typeof KEYS)[number][0]): void {
  if (key === "Ctrl") screen.toggleCtrl();
  else if (key === "PageUp" || key === "PageDown") void screen.page(key === "PageUp" ? -1 : 1);
  else screen.press(key);
}
