// The photos and files of a prompt: choosing them, and showing them until the agent has them.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Attached, bytesOf, LIMITS } from "../../state/files";
import { amount } from "../../state/words";
import { ignore } from "../../state/world";
import "../../styles/attachments.css";
import { Icon } from "../parts";
import { splitPath } from "../path";

/** In pixels. It is twice the size at which it is shown. */
const THUMBNAIL = 72;

/** Where the server keeps an attached file. A prompt names the file to its agent by this path. */
const STORED = /^(\/\S*\/attachments\/[\da-f-]{16,}\/[\p{L}\p{N}._-]+)/u;

/** Shows each attached file of a prompt by its name alone. */
export function withFileNames(prompt: string): ComponentChildren {
  const named = (path: string) => <code title={path}>{splitPath(path)[1]}</code>;
  // Only a word's first slash is tried, or a word of many slashes would take quadratic time.
  return prompt
    .split(/(\/\S*)/)
    .map((word) => word.split(STORED).map((part, index) => (index % 2 ? named(part) : part)));
}

export function Sources({ onChosen }: { onChosen: (files: File[]) => void }): JSX.Element {
  const camera = useRef<HTMLInputElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const onChange = ({ currentTarget }: { currentTarget: HTMLInputElement }) =>
    onChosen([...(currentTarget.files ?? [])]);
  return (
    <div class="sources">
      <div class="buttons">
        <button onClick={() => camera.current?.click()}>Take a photo</button>
        <button onClick={() => picker.current?.click()}>Choose files</button>
      </div>
      <small>{LIMITS}</small>
      <input
        ref={camera}
        type="file"
        hidden
        accept="image/*"
        capture="environment"
        onChange={onChange}
      />
      <input ref={picker} type="file" hidden multiple onChange={onChange} />
    </div>
  );
}

interface FilesProps {
  files: Attached[] | undefined;
  onRemove?: (id: string) => void;
}

export function Files({ files, onRemove }: FilesProps): JSX.Element | null {
  if (!files?.length) return null;
  return (
    <ul class="files" aria-label="Attached files">
      {files.map(({ id, name, size }) => (
        <li key={id}>
          <Thumbnail id={id} />
          <span>{name}</span>
          <small>{amount(size)}</small>
          {onRemove && (
            <button class="round" aria-label={`Remove ${name}`} onClick={() => onRemove(id)}>
              <Icon name="close" />
            </button>
          )}
        </li>
      ))}
    </ul>
  );
}

/** It is drawn on a canvas, since the page's policy lets no image come from memory. */
function Thumbnail({ id }: { id: string }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [isDrawn, setIsDrawn] = useState(false);
  useEffect(() => {
    const draw = async () => {
      const image = await createImageBitmap(new Blob([(await bytesOf(id)) ?? ""]));
      const side = Math.min(image.width, image.height);
      const [left, top] = [(image.width - side) / 2, (image.height - side) / 2];
      const context = canvas.current?.getContext("2d");
      context?.drawImage(image, left, top, side, side, 0, 0, THUMBNAIL, THUMBNAIL);
      image.close();
      setIsDrawn(true);
    };
    // A file that is no image has only its name.
    draw().catch(ignore);
  }, [id]);
  return <canvas ref={canvas} width={THUMBNAIL} height={THUMBNAIL} hidden={!isDrawn} />;
}
