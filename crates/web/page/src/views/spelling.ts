/** The two joiners are left alone, since emoji and some scripts need them. */
const INVISIBLE = /(?![\n\t]|\u200c|\u200d)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Writes each control or invisible character as `\u{202e}`, since it could hide or reorder text. */
export function spelledOut(text: string): string {
  return text.replace(INVISIBLE, (it) => `\\u{${(it.codePointAt(0) ?? 0).toString(16)}}`);
}
