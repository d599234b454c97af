// Markdown becomes elements, never HTML text, so nothing in it can be markup of its own.
import { decodeHTMLStrict } from "entities/decode";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import { Diff } from "../diff";
import { breakable, splitPath } from "../path";
import { spelledOut } from "../spelling";
import { CompleteTokenizer } from "./complete";

/** A colon that only a line's number follows, as in `main.rs:12`, ends no scheme. */
const SCHEME = /^[a-z][a-z\d+.-]*:(?![\d:-]+$)/i;

interface Props {
  text: string;
  /** Nothing of the text is left out, not even a link's target. */
  isComplete?: boolean;
}

export function Markdown({ text, isComplete = false }: Props): JSX.Element {
  const elements = useMemo(() => {
    try {
      const tokenizer = isComplete ? new CompleteTokenizer() : null;
      return all(Lexer.lex(text, { gfm: true, breaks: true, tokenizer }));
    } catch {
      // It is nested too deeply.
      return <p class="verbatim">{text}</p>;
    }
  }, [text, isComplete]);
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
      return <code>{breakable(token.text)}</code>;
    case "strong":
      return <strong>{all(token.tokens)}</strong>;
    case "em":
      return <em>{all(token.tokens)}</em>;
    case "del":
      return <del>{all(token.tokens)}</del>;
    case "link":
      return link(token);
    case "text":
      return token.tokens ? all(token.tokens) : breakable(decoded(token.raw));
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

function decoded(text: string): string {
  return text.replace(/&#?\w+;/g, (entity) => spelledOut(decodeHTMLStrict(entity)));
}

function link({ href, raw, text, tokens }: Tokens.Link): ComponentChildren {
  if (/^(https?:\/\/|mailto:)/i.test(href)) {
    return (
      <a href={href} title={href} target="_blank" rel="noopener noreferrer">
        {all(tokens)}
      </a>
    );
  }
  const path = href.replace(/^file:\/\//i, "");
  if (SCHEME.test(path)) return raw;
  // A phone cannot open the file and shows no title, so the words must name it.
  const [, name] = splitPath(path.replace(/[:#].*/, ""));
  return (
    <span class="file" title={path}>
      {all(tokens)}
      {!text.includes(name) && <> ({breakable(path)})</>}
    </span>
  );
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
