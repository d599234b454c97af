// A file's lines, in runs. A run is drawn and coloured only once it comes near the screen.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { call } from "../../net/api";
import type { DiffLine, FileChange, Piece } from "../../protocol";
import { useFetched } from "../hooks";

/** This is as many as `diff.paint` takes. */
const RUN = 400;

interface LinesProps {
  file: FileChange;
  sought: RegExp | undefined;
  /** The line of the search's current match. */
  found: number | undefined;
  under: (line: number) => ComponentChildren;
  onChoose: ((line: number) => void) | undefined;
}

export function Lines(props: LinesProps): JSX.Element {
  const runs = Math.ceil((props.file.lines?.length ?? 0) / RUN);
  return (
    <div class="lines">
      {Array.from({ length: runs }, (_, run) => (
        <Run key={run} start={run * RUN} {...props} />
      ))}
    </div>
  );
}

function Run({
  file,
  start,
  sought,
  found,
  under,
  onChoose,
}: LinesProps & { start: number }): JSX.Element {
  const lines = useMemo(() => file.lines?.slice(start, start + RUN) ?? [], [file, start]);
  const element = useRef<HTMLDivElement>(null);
  const hasFound = found !== undefined && found >= start && found < start + RUN;
  const isDrawn = useHasComeNear(element, lines.length) || hasFound;
  const { value: painted } = useFetched(
    async (signal) =>
      isDrawn
        ? { lines, pieces: await call("diff.paint", { path: file.path, lines }, signal) }
        : null,
    [lines, isDrawn],
  );
  useEffect(() => {
    if (hasFound) element.current?.querySelector(".is-found")?.scrollIntoView({ block: "center" });
  }, [found, sought]);
  return (
    <div ref={element}>
      {isDrawn &&
        lines.map((line, at) => (
          <>
            <div class={`line ${line.kind} ${start + at === found ? "is-found" : ""}`}>
              <Number line={line} onClick={onChoose && (() => onChoose(start + at))} />
              <code>
                <span class="sign">{line.text.charAt(0)}</span>
                {coloured(line, painted?.lines === lines ? painted.pieces[at] : undefined, sought)}
              </code>
            </div>
            {under(start + at)}
          </>
        ))}
    </div>
  );
}

/** Until then, the element takes the room that its rows will. */
function useHasComeNear(element: { current: HTMLElement | null }, rows: number): boolean {
  const [isNear, setIsNear] = useState(false);
  useEffect(() => {
    const run = element.current;
    if (!run || isNear) return;
    run.style.minHeight = `calc(${rows} * var(--row))`;
    const notice = (seen: IntersectionObserverEntry[]) =>
      setIsNear(seen.some((it) => it.isIntersecting));
    const observer = new IntersectionObserver(notice, {
      root: run.closest(".scrolls"),
      rootMargin: "200%",
    });
    observer.observe(run);
    return () => {
      observer.disconnect();
      run.style.minHeight = "";
    };
  }, [isNear, rows]);
  return isNear;
}

function Number({
  line,
  onClick,
}: {
  line: DiffLine;
  onClick: (() => void) | undefined;
}): JSX.Element {
  if (line.number == null || !onClick) return <span class="number">{line.number}</span>;
  const label = `Comment on ${line.kind === "removed" ? "old " : ""}line ${line.number}`;
  return (
    <button class="number" aria-label={label} onClick={onClick}>
      {line.number}
    </button>
  );
}

/** A line with a match has no other colours, since the match may run across several. */
function coloured(
  line: DiffLine,
  pieces: Piece[] | undefined,
  sought: RegExp | undefined,
): ComponentChildren {
  const code = line.text.slice(1);
  if (sought?.test(code))
    return code.split(sought).map((it, at) => (at % 2 ? <mark>{it}</mark> : it));
  const piece = ({ text, token, changed }: Piece) =>
    token || changed ? (
      <span class={`${token ? `token-${token}` : ""} ${changed ? "changed" : ""}`}>{text}</span>
    ) : (
      text
    );
  return pieces?.map(piece) ?? code;
}
