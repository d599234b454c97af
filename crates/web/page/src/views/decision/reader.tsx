import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Less than this is rounding, and no text. */
const SLACK_PX = 4;

/** It scrolls, and says when there is more, since a phone shows no scroll bar. */
export function Reader({ children }: { children: ComponentChildren }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const [hasMore, setHasMore] = useState(false);
  const measure = () => {
    if (!box.current) return;
    const { scrollHeight, scrollTop, clientHeight } = box.current;
    setHasMore(scrollHeight - scrollTop - clientHeight > SLACK_PX);
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    for (const it of [box.current, box.current?.firstElementChild]) if (it) observer.observe(it);
    return () => observer.disconnect();
  }, []);
  return (
    <div class="reader">
      <div ref={box} role="group" aria-label="The whole request" tabIndex={0} onScroll={measure}>
        <div class="request">{children}</div>
      </div>
      {hasMore && <p class="more">More below ↓</p>}
    </div>
  );
}
