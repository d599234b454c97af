import type { JSX } from "preact";
import { link } from "../../state/route";
import { capital, Screen } from "../parts";
import { ReviewView } from "../review/review";
import { StartWarnings } from "../start-warnings";
import { TaskPanel } from "./panel";

export function ClosedTask({ name, tab }: { name: string; tab: string | undefined }): JSX.Element {
  const shown = tab === "diff" ? "diff" : "task";
  return (
    <Screen title={name} subtitle="A task whose pane is closed">
      <nav class="tabs" aria-label="Views">
        {["task", "diff"].map((it) => (
          <button
            aria-current={it === shown && "page"}
            onClick={() => location.replace(link("task", name, it))}
          >
            {capital(it)}
          </button>
        ))}
      </nav>
      <StartWarnings task={name} />
      {shown === "diff" ? <ReviewView pane={name} /> : <TaskPanel name={name} />}
    </Screen>
  );
}
