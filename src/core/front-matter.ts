export interface FrontMatter {
  /** A top-level key's value on one line, or nothing. */
  text(this: void, key: string): string;
  /** The names in a key's value, whether that is one name or a list in either style. */
  names(this: void, key: string): string[];
  /** All that follows the front matter. */
  body: string;
}

function unquoted(value: string): string {
  const [, quote, inner = value] = /^(["'])(.*)\1(?: #[^"']*)?$/.exec(value) ?? [];
  return quote === '"' ? inner.replace(/\\(["\\])/g, "$1") : quote ? inner.replaceAll("''", "'") : inner;
}

/**
 * Reads the block between two `---` lines that may open a Markdown file. A YAML parser would refuse `Use when: asked`
 * and cut `Fix #12` short, and people write both.
 */
export function readFrontMatter(source: string): FrontMatter {
  const [matter = "", fields = ""] = /^\s*---[ \t]*\r?\n((?:[^]*?\n)??)---[ \t]*(?:\r?\n|$)/.exec(source) ?? [];
  const entries = fields.split(/^(?=[^\s#-])/m);
  const valueOf = (key: string) => entries.find((entry) => entry.startsWith(`${key}:`))?.slice(key.length + 1) ?? "";
  return {
    text(key) {
      const lines = valueOf(key).replace(/^[ \t]*[>|][-+\d]*\s*\n|\n#.*/g, "");
      return unquoted(lines.replace(/\s+/g, " ").trim());
    },
    names: (key) =>
      valueOf(key)
        .replace(/#.*/g, "")
        .match(/[\p{L}\p{N}_][\p{L}\p{M}\p{N}_:.-]*/gu) ?? [],
    body: source.slice(matter.length),
  };
}
