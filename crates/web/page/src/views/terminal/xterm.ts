// xterm.js is most of the page's weight, so this is fetched only when a terminal is opened.
//
// It makes `style` elements and attributes, which our content security policy forbids, and has no
// option for that. Both are turned into calls of the style API, which the policy allows.
export { Unicode11Addon } from "@xterm/addon-unicode11";
export { Terminal } from "@xterm/xterm";

/** What stands in for each `style` element. */
const sheets = new Map<Element, CSSStyleSheet>();
const createElement = document.createElement.bind(document);

document.createElement = (tag: string, options?: ElementCreationOptions) =>
  tag === "style" ? standIn() : createElement(tag, options);

HTMLSpanElement.prototype.setAttribute = function (name, value) {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
};

function standIn(): HTMLElement {
  const [element, sheet] = [createElement("template"), new CSSStyleSheet()];
  for (const old of sheets.keys()) if (!old.isConnected) sheets.delete(old);
  document.adoptedStyleSheets = [...sheets.set(element, sheet).values()];
  return Object.defineProperty(element, "textContent", {
    set: (rules: string) => sheet.replaceSync(rules),
  });
}
