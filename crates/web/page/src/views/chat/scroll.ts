import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const NEAR_PX = 48;

interface StickyScroll {
  box: RefObject<HTMLElement | null>;
  /** The end is out of sight. */
  isAway: boolean;
  toEnd: () => void;
  /** Leaves the end for the element that this selector finds, and returns that. */
  reveal: (selector: string) => Element | null | undefined;
}

/**
 * The box stays at its end as its first child grows, unless the user has scrolled away.
 * It holds still when `first` changes, and goes back to its end for a new `mine`.
 */
export function useStickyScroll(first?: string, mine?: string): StickyScroll {
  const box = useRef<HTMLElement>(null);
  const place = useRef({ isAtEnd: true, fromEnd: 0, top: 0 }).current;
  const [isAway, setIsAway] = useState(false);
  const toEnd = () => {
    place.isAtEnd = true;
    box.current?.scrollTo(0, box.current.scrollHeight);
  };
  const reveal = (selector: string) => {
    place.isAtEnd = false;
    const element = box.current?.querySelector(selector);
    element?.scrollIntoView();
    return element;
  };

  useLayoutEffect(() => {
    const element = box.current;
    if (!element?.firstElementChild) return;
    const note = () => {
      place.fromEnd = element.scrollHeight - element.scrollTop;
      // More may have arrived since we scrolled, so only a move upwards leaves the end.
      place.isAtEnd =
        place.fromEnd - element.clientHeight < NEAR_PX ||
        (place.isAtEnd && element.scrollTop >= place.top);
      place.top = element.scrollTop;
      setIsAway(!place.isAtEnd);
    };
    const sizes = new ResizeObserver(() => {
      if (place.isAtEnd) element.scrollTop = element.scrollHeight;
      note();
    });
    for (const it of [element, element.firstElementChild]) sizes.observe(it);
    element.addEventListener("scroll", note);
    // What has just been unfolded is to be read from its start.
    element.addEventListener("click", ({ target }) => {
      if (target instanceof Element && target.closest("summary")) place.isAtEnd = false;
    });
    return () => sizes.disconnect();
  }, []);

  useLayoutEffect(() => {
    if (box.current && !place.isAtEnd)
      box.current.scrollTop = box.current.scrollHeight - place.fromEnd;
  }, [first]);

  useLayoutEffect(() => {
    if (mine) toEnd();
  }, [mine]);
  return { box, isAway, toEnd, reveal };
}
