/** Marks these words in a message without changing its elements, and brings the first into sight. */
export function markWords(message: Element, words: string[]): void {
  const ranges: Range[] = [];
  const texts = document.createTreeWalker(message, NodeFilter.SHOW_TEXT);
  for (let node = texts.nextNode(); node; node = texts.nextNode()) {
    for (const word of words) {
      const start = node.textContent?.indexOf(word) ?? -1;
      if (start < 0) continue;
      const range = new Range();
      range.setStart(node, start);
      range.setEnd(node, start + word.length);
      ranges.push(range);
    }
  }
  if ("highlights" in CSS) CSS.highlights.set("sought", new Highlight(...ranges));
  if (ranges[0]) bringIntoSight(ranges[0]);
}

/** A tool's output scrolls by itself, inside the chat that also does. */
function bringIntoSight(range: Range): void {
  for (let box = range.startContainer.parentElement; box; box = box.parentElement) {
    const [place, room] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
    if (place.bottom > room.bottom) box.scrollTop += place.top - room.top - room.height / 2;
    if (place.right > room.right) box.scrollLeft += place.left - room.left - room.width / 2;
  }
}
