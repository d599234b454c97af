import type { JSX } from "preact";
import { call } from "../net/api";
import { baseName } from "../state/status";
import { session } from "../state/world";
import { useFetched } from "./hooks";
import { verbatim } from "./parts";

/** These have a button each, since a phone hides a field's own suggestions until one types. */
const LATEST = 6;

interface Props {
  value: string;
  onChange: (directory: string) => void;
}

/** A field for a directory, which suggests those that were last worked in. */
export function DirectoryField({ value, onChange }: Props): JSX.Element {
  const projects = useFetched((signal) => call("project.list", {}, signal), []);
  const all = projects.value?.map((it) => it.directory) ?? [];
  const latest = all.slice(0, LATEST);
  const shortName = (directory: string) => {
    if (directory === session.value?.home) return "~";
    const alike = latest.filter((it) => baseName(it) === baseName(directory));
    return alike.length === 1 && directory.startsWith("/") ? baseName(directory) : directory;
  };
  return (
    <>
      <label>
        Directory
        <input
          list="projects"
          required
          value={value}
          onInput={(event) => onChange(event.currentTarget.value)}
          {...verbatim}
        />
      </label>
      <datalist id="projects">
        {all.map((it) => (
          <option value={it} />
        ))}
      </datalist>
      {latest.length > 0 && (
        <div class="chips" role="group" aria-label="Recent projects">
          {latest.map((it) => (
            <button type="button" aria-pressed={it === value} onClick={() => onChange(it)}>
              {shortName(it)}
            </button>
          ))}
        </div>
      )}
    </>
  );
}
