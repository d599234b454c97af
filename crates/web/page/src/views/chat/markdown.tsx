// Markdown becomes elements, never HTML text, so nothing in it can be markup of its own.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import { Diff } from "../diff";

const ENTITIES: Record<string, string> = {
  "&amp;": "&",
  "&lt;": "<",
  "&gt;": ">",
  "&quot;": '"',
  "&nbsp;": "\u00a0",
};

export function Markdown({ text }: { text: string }): JSX.Element {
  const elements = useMemo(() => {
    try {
      return all(Lexer.lex(text, { gfm: true, breaks: true }));
    } catch {
      // It is nested too deeply.
      return <p class="verbatim">{text}</p>;
    }
  }, [text]);
  return <div class="markdown">{elements}</div>;
}

function all(tokens: Token[]): ComponentChildren {
  return (tokens as MarkedToken[]).map(one);
}

function one(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "heading":
      return <h2 class={`level-${token.depth}`}>{all(token.tokens)}</h2>;
    case "blockquote":
      return <blockquote>{all(token.tokens)}</blockquote>;
    case "list": {
      const items = token.items.map((item) => (
        <li class={item.task ? "task" : undefined}>{all(item.tokens)}</li>
      ));
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return table(token);
    case "code":
      return token.lang === "diff" ? (
        <Diff hunks={token.text} />
      ) : (
        <pre tabIndex={0}>
          <code>{token.text}</code>
        </pre>
      );
    case "codespan":
      return <code>{token.text}</code>;
    case "strong":
      return <strong>{all(token.tokens)}</strong>;
    case "em":
      return <em>{all(token.tokens)}</em>;
    case "del":
      return <del>{all(token.tokens)}</del>;
    case "link":
      if (!/^(https?:\/\/|mailto:)/i.test(token.href)) return token.raw;
      return (
        <a href={token.href} title={token.href} target="_blank" rel="noopener noreferrer">
          {all(token.tokens)}
        </a>
      );
    case "text":
      return token.tokens
        ? all(token.tokens)
        : token.text.replace(/&\w+;/g, (it) => ENTITIES[it] ?? it);
    case "escape":
      return token.text;
    case "br":
      return <br />;
    case "hr":
      return <hr />;
    case "space":
    case "def":
      return null;
    default:
      // HTML and images.
      return <span class="verbatim">{token.raw}</span>;
  }
}

function table({ header, rows }: Tokens.Table): JSX.Element {
  return (
    <div class="wide" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {header.map((cell) => (
              <th>{all(cell.tokens)}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {row.map((cell) => (
                <td>{all(cell.tokens)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
