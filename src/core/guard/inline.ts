import { pathFrom } from "../shell/scope.js";
import type { Call } from "../shell/trace.js";
import { shellWord } from "../text.js";
import { judgeWrite } from "./files.js";
import type { Inquiry } from "./inquiry.js";

// Agents like to write a few lines of Python or JavaScript in place of a command. These are the usual idioms, and not
// a parse of those languages.

const interpreters = /^(python[\d.]*|node|bun|deno|ruby|perl)$/;

const literal = /"([^"\n]*)"|'([^'\n]*)'/g;
const value = String.raw`("[^"\n]*"|'[^'\n]*'|\w+)`;

const starts = /\b(?:system|popen|run|call|check_call|check_output|(?:exec|execFile|spawn)(?:Sync)?)\(([^)\n]*)/gi;

const writes = [
  String.raw`\bopen\(\s*${value}\s*,\s*(?:mode=)?["'][wa]`,
  String.raw`\b(?:write|append)File(?:Sync)?\(\s*${value}\s*,`,
  String.raw`\bPath\(\s*${value}\s*\)\.write_`,
  String.raw`\b(\w+)\.write_(?:text|bytes)\(`,
];

const literalsIn = (text: string) => [...text.matchAll(literal)].map(([, double, single]) => double ?? single ?? "");

/** A literal's text, or that of the literal that a variable was given. */
function textOf(expression: string, code: string): string | undefined {
  if (!/^\w+$/.test(expression)) return literalsIn(expression)[0];
  const given = new RegExp(String.raw`\b${expression}\s*=\s*(?:[\w.]*Path\()?${value}\)?\s*(?:;|$)`, "m").exec(code);
  return literalsIn(given?.[1] ?? "")[0];
}

export function judgeInlineCode(inquiry: Inquiry, { program, args, stdin, cwd, follow }: Call): void {
  if (!interpreters.test(program)) return;
  const flag = args.findIndex((arg) => /^(-[uB]*[cep]|--eval|eval)$/.test(arg));
  const code = flag >= 0 ? (args[flag + 1] ?? "") : args.every((arg) => arg.startsWith("-")) ? stdin : "";

  // Text in triple quotes or backticks is what the code writes, and only mentions what it holds.
  const active = code.replace(/"""[^]*?"""|'''[^]*?'''|`[^`]*`/g, "0");
  for (const [, parameters = ""] of active.matchAll(starts)) {
    const [first = "", ...rest] = literalsIn(parameters);
    if (/^(git|gh|glab|t3)\b/.test(first))
      follow(first.includes(" ") ? first : [first, ...rest].map(shellWord).join(" "), []);
  }
  for (const [, expression = ""] of writes.flatMap((pattern) => [...active.matchAll(new RegExp(pattern, "g"))])) {
    const path = textOf(expression, active);
    if (path) judgeWrite(inquiry, pathFrom(cwd, path));
  }
}
