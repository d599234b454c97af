// xterm.js is most of the page's weight, so this is fetched only when a terminal is opened.
//
// It makes `style` elements and attributes, which our content security policy forbids, and has no
// option for that. Both are turned into calls of the style API, which the policy allows.
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/xterm";

export type { Terminal };

type Options = ConstructorParameters<typeof Terminal>[0];

export function openTerminal(place: HTMLElement, options: Options): Terminal {
  const terminal = new Terminal({
    allowProposedApi: true,
    fontFamily: getComputedStyle(place).fontFamily,
    minimumContrastRatio: 2,
    theme: { background: "#16181d", foreground: "#d8dee9" },
    ...options,
  });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  terminal.open(place);
  return terminal;
}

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
