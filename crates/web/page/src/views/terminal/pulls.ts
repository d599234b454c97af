/** A finger or a wheel that goes on after its box has scrolled as far as it can. */
export interface Pull {
  /** Towards the top is negative. */
  pixels: number;
  clientX: number;
  clientY: number;
}

interface Listener {
  /** For any attempt to scroll. */
  onScroll: () => void;
  onPull: (pull: Pull) => void;
}

/** Programs scroll some lines for each notch themselves, so a notch counts for little. */
const NOTCH_PX = 16;

/** The browser still does all the scrolling that it can. xterm.js 6 has none for a finger. */
export function watchPulls(box: HTMLElement, { onScroll, onPull }: Listener): void {
  const moved = (pixels: number, { clientX, clientY }: Touch | WheelEvent) => {
    onScroll();
    const room = pixels < 0 ? box.scrollTop : roomBelow(box);
    if (room < 1 && pixels !== 0) onPull({ pixels, clientX, clientY });
  };
  const first = { capture: true, passive: true };
  let last: Touch | undefined;
  box.addEventListener("touchstart", ({ touches }) => (last = touches[0]), first);
  box.addEventListener(
    "touchmove",
    ({ touches: [finger, second] }) => {
      if (finger && last && !second) {
        const [across, down] = [last.clientX - finger.clientX, last.clientY - finger.clientY];
        moved(Math.abs(down) > Math.abs(across) ? down : 0, finger);
      }
      last = finger;
    },
    first,
  );
  box.addEventListener(
    "wheel",
    (event) => {
      // xterm.js would turn it into arrow keys, which move the choice in a dialog.
      event.stopPropagation();
      if (!event.ctrlKey) moved(Math.max(-NOTCH_PX, Math.min(event.deltaY, NOTCH_PX)), event);
    },
    first,
  );
}

export function roomBelow(box: HTMLElement): number {
  return box.scrollHeight - box.clientHeight - box.scrollTop;
}
