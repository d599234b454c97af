// Paths, on a screen that is narrower than they are.
import type { ComponentChildren, JSX } from "preact";

/** Its directory, with the last slash, and its name. */
export function splitPath(path: string): [string, string] {
  const start = path.replace(/\/$/, "").lastIndexOf("/") + 1;
  return [path.slice(0, start), path.slice(start)];
}

/** Where it does not fit, its start is cut and its name is kept. */
export function Path({ path }: { path: string }): JSX.Element {
  const [directory, name] = splitPath(path);
  return (
    <code class="short-path" title={path}>
      {directory && (
        <span class="directory">
          <bdi dir="ltr">{directory}</bdi>
        </span>
      )}
      <span>{name}</span>
    </code>
  );
}

/** Lets a line break after each slash, which browsers do not do by themselves. */
export function breakable(text: string): ComponentChildren {
  return text.split("/").map((part, index) => (index ? ["/", <wbr />, part] : part));
}
