import type { Command, Redirection, SyntaxNode, Word } from "unbash";
import { shellWord } from "../text.js";
import { globOf, literalOf, parseShell } from "./parse.js";
import { findWords, gitReaders, type Reader, readers } from "./programs.js";

interface Reach {
  /** Every word that may name a file, as it was written. */
  paths: string[];
  /** It reads inside folders, and so more than the paths that it names. */
  walks: boolean;
}

/** `script` is the command rebuilt with every word fixed and quoted. Run that, and what runs is what was judged. */
export type Inspection = ({ safe: true; script: string } & Reach) | { safe: false; reason: string };

class Unsafe extends Error {}

function refuse(reason: string): never {
  throw new Unsafe(reason);
}

/** Each allowed flag, and whether it takes a value. */
const flagsOf = ({ flags }: Reader) =>
  new Map(
    flags.split(/\s+/).flatMap((entry) => {
      const name = entry.replace(/=$/, "");
      const names = name.startsWith("--") ? [name] : (name.match(/\w/g) ?? []).map((letter) => `-${letter}`);
      return names.map((flag) => [flag, entry.endsWith("=")] as const);
    }),
  );

function checkReader(name: string, reader: Reader | undefined, args: readonly string[]): Reach {
  if (!reader) refuse(`${name} is not known to only read`);
  const allowed = flagsOf(reader);
  const used = new Set<string>();
  const takesValue = (flag: string) => {
    used.add(flag);
    return allowed.get(flag) ?? refuse(`${name} ${flag} is not known to only read`);
  };

  const operands: string[] = [];
  const rest = [...args];
  // Git reads its arguments in several passes, and one of them could take such a value for a flag.
  const skipValue = (flag: string) => {
    if (/^-\D/.test(rest.shift() ?? "") && flag !== "-e") refuse(`the value of ${flag} looks like a flag`);
  };
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    if (arg === "--") operands.push(...rest.splice(0));
    else if (arg === "-" || !arg.startsWith("-")) operands.push(arg);
    else if (arg.startsWith("--")) {
      if (takesValue(arg.replace(/=.*/s, "")) && !arg.includes("=")) skipValue(arg);
    } else {
      // Digits are counts, as in `head -5`. A letter that takes a value takes the rest of the word, or the next one.
      const valued = arg.split("").findIndex((letter, at) => at > 0 && !/\d/.test(letter) && takesValue(`-${letter}`));
      if (valued === arg.length - 1) skipValue(`-${arg[valued]}`);
    }
  }
  const paths = reader.paths ? reader.paths(operands, used) : operands;
  return { paths: paths ?? refuse(`${name} may do more than read with these operands`), walks: reader.walks ?? false };
}

function checkGit([first = "", ...rest]: readonly string[]): Reach {
  if (first === "--no-pager") return checkGit(rest);
  if (first !== "-C") return checkReader(`git ${first}`, gitReaders.get(first), rest);
  const [folder = "", ...command] = rest;
  const { paths, walks } = checkGit(command);
  return { paths: [folder, ...paths.map((path) => (path.startsWith("/") ? path : `${folder || "."}/${path}`))], walks };
}

function checkFind(args: readonly string[]): Reach {
  const start = args.findIndex((arg) => arg.startsWith("-") || findWords.has(arg));
  const paths = start < 0 ? [...args] : args.slice(0, start);
  for (let at = paths.length; at < args.length; at++)
    at += findWords.get(args[at] ?? "") ?? refuse(`find ${args[at]} is not known to only read`);
  return { paths, walks: true };
}

function checkProgram([name = "", ...args]: readonly string[]): Reach {
  if (name === "git") return checkGit(args);
  return name === "find" ? checkFind(args) : checkReader(name, readers.get(name), args);
}

/**
 * Decides whether a command only reads. `expand` lists the files that match a pattern, since one of them could be
 * named like a flag or be a link. Whether the paths may be read is for the caller to judge.
 */
export function inspectShell(command: string, expand: (pattern: string) => string[]): Inspection {
  const reach: Reach = { paths: [], walks: false };
  const unknowable = (text: string) => refuse(`the value of ${text} is not known until it runs`);

  function wordsOf(word: Word): string[] {
    const literal = literalOf(word);
    if (literal !== undefined) return [literal];
    const pattern = globOf(word) ?? unknowable(word.text);
    const matches = expand(pattern);
    return matches.length > 0 ? matches : [pattern];
  }

  function rebuildRedirect(redirect: Redirection): string {
    const text = command.slice(redirect.pos, redirect.end);
    if (/^([12]?>&[12]|[12]?> *\/dev\/null)$/.test(text)) return text;
    if (redirect.operator !== "<" || redirect.descriptor || !redirect.target) refuse(`${text} is a redirection`);
    const path = literalOf(redirect.target) ?? unknowable(text);
    reach.paths.push(path);
    return `< ${shellWord(path)}`;
  }

  function rebuildCommand({ name, prefix, args, redirects }: Command): string {
    if (!name || prefix.some(({ type }) => type === "Assignment")) refuse("it sets a variable");
    const words = [name, ...args].flatMap((word) => (word.type === "Word" ? wordsOf(word) : unknowable(word.text)));
    const { paths, walks } = checkProgram(words);
    reach.paths.push(...paths);
    reach.walks ||= walks;
    return [...words.map(shellWord), ...redirects.map(rebuildRedirect)].join(" ");
  }

  function rebuild(node: SyntaxNode): string {
    if (node.type === "Command") return rebuildCommand(node);
    if (node.type === "Script") return node.commands.map(rebuild).join("; ");
    if (node.type === "Statement" && !node.background) return rebuild(node.command);
    if (node.type === "AndOr" || (node.type === "Pipeline" && node.prefixes.length === 0)) {
      const joints = node.operators.map((operator) => (operator === "|&" ? " 2>&1 | " : ` ${operator} `));
      return node.commands.map((part, index) => rebuild(part) + (joints[index] ?? "")).join("");
    }
    return refuse("only plain commands joined by |, &&, || or ; are understood");
  }

  try {
    const script = rebuild(parseShell(command) ?? refuse("it does not parse"));
    return { safe: true, script, ...reach };
  } catch (error) {
    if (error instanceof Unsafe) return { safe: false, reason: error.message };
    throw error;
  }
}
