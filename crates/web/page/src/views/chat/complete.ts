import { Tokenizer, type Tokens } from "marked";

const LANGUAGE = /^[\w+#-]{0,12}$/;

/** For text that its reader approves. Markdown that would hide some of it stays as it was written. */
export class CompleteTokenizer extends Tokenizer {
  override def(): undefined {
    return;
  }

  override link(): undefined {
    return;
  }

  /** Words after the opening fence are not a part of the code. */
  override fences(source: string): Tokens.Code | undefined {
    const code = super.fences(source);
    return !code || LANGUAGE.test(code.lang ?? "") ? code : { ...code, text: code.raw };
  }

  /** A row loses the cells that have no heading. */
  override table(source: string): Tokens.Table | undefined {
    const table = super.table(source);
    if (!table) return undefined;
    const content = (text: string) => text.replace(/[\s|:\\-]/g, "");
    const cells = [table.header, ...table.rows].flat().map((it) => it.text);
    return content(cells.join("")) === content(table.raw) ? table : undefined;
  }
}
