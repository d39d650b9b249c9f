import { escapeRegExp } from "./text.js";

/** Single quotes are literal to every dotenv reader and to a shell. */
const quoted = (value: string) =>
  /^[\w@%+=:,./-]*$/.test(value) ? value : value.includes("'") ? JSON.stringify(value) : `'${value}'`;

/** One assignment, with a quoted value that may run over several lines. */
const assignment =
  /^([ \t\ufeff]*(?:export[ \t]+)?)([A-Za-z_][\w.]*)[ \t]*=[ \t]*("(?:\\[^]|[^"\\])*"|'[^']*'|[^\r\n]*)/gm;

/** Gives the variables these values, wherever the file sets them, and adds the rest. Nothing else changes. */
export function setVariables(text: string, values: Readonly<Record<string, string>>): string {
  const missing = new Map(Object.entries(values));
  const rewritten = text.replace(assignment, (whole, prefix: string, key: string) => {
    missing.delete(key);
    return Object.hasOwn(values, key) ? `${prefix}${key}=${quoted(values[key] ?? "")}` : whole;
  });
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const added = [...missing].map(([key, value]) => `${key}=${quoted(value)}${newline}`).join("");
  return rewritten + (added && rewritten && !rewritten.endsWith("\n") ? newline : "") + added;
}

/** Renames a Postgres database in URLs and settings, but not a user, password or web address that is spelled the same. */
export function renameDatabase(text: string, from: string, to: string): string {
  const inUrl = String.raw`\b(?:postg|pg|psql|ecto)[\w+]{0,40}://[^\s/]*/`;
  const inSetting = String.raw`(?:db|database)(?:_?name)?["']?[ \t]*[:=][ \t]*["']?`;
  const name = escapeRegExp(from);
  return text.replace(
    new RegExp(`(${inUrl}|${inSetting})${name}(?![\\w-])`, "gi"),
    (_whole, before: string) => before + to,
  );
}
