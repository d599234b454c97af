import { type ComponentChildren, options } from "preact";

/** The two joiners are left alone, since emoji and some scripts need them. */
const INVISIBLE = /(?![\n\t]|\u200c|\u200d)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Writes each control or invisible character as `\u{202e}`, since it could hide or reorder text. */
export function spelledOut(text: string): string {
  return text.replace(INVISIBLE, (it) => `\\u{${(it.codePointAt(0) ?? 0).toString(16)}}`);
}

/** Embeddings, overrides and isolates, which reorder the rest of their line. */
const DIRECTION_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/gu;

/** From now on, no text that the page draws holds a direction control, wherever it came from. */
export function dropDirectionControls(): void {
  const inert = (child: unknown): unknown => {
    if (Array.isArray(child)) return child.map(inert);
    return typeof child === "string" ? child.replace(DIRECTION_CONTROLS, "") : child;
  };
  const next = options.vnode?.bind(options);
  options.vnode = (node) => {
    if (node.props.children) node.props.children = inert(node.props.children) as ComponentChildren;
    next?.(node);
  };
}
