import type { JSX } from "preact";
import { warned } from "../state/start-form";
import { sentence, Warning, word } from "./parts";

export function StartWarnings({ task }: { task: string }): JSX.Element | null {
  const { warnings, remedies } = warned.value[task] ?? {};
  if (!warnings) return null;
  return (
    <Warning onDismiss={() => warned.change({ [task]: undefined })}>
      {warnings.map((text, index) => (
        <p>
          {sentence(text)} {remedies?.[index] && word(remedies[index])}
        </p>
      ))}
    </Warning>
  );
}
