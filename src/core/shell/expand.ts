import type { HereDoc, ParsedScript, SyntaxNode, Word, WordPart } from "unbash";

/** Stands in for text that is not known until the command runs. No argument can hold it. */
export const UNKNOWN = "\0";

export const isKnown = (text: string): boolean => !text.includes(UNKNOWN);

export interface Expander {
  /** A variable's values, which are several for an array or `$@`. Undefined if they cannot be known. */
  lookUp(name: string): readonly string[] | undefined;
  /** Follows a substitution, and gives what it prints. */
  substitute(script: ParsedScript): string;
  /** The same for `<(…)`, which gives the name of a file that holds what it prints. */
  pipe(script: ParsedScript): string;
  /** Follows the substitutions under a node whose own value is not worked out. */
  search(node: SyntaxNode): void;
}

/** Marks where one argument ends and the next begins, until the whole word is put together. */
const BREAK = "\u0001";

function valuesOf(part: WordPart, expander: Expander): readonly string[] {
  if (part.type === "SimpleExpansion") return expander.lookUp(part.text.slice(1)) ?? [UNKNOWN];
  if (part.type === "CommandExpansion" && part.script) return [expander.substitute(part.script).replace(/\n+$/, "")];
  if (part.type === "ProcessSubstitution" && part.script) return [expander.pipe(part.script)];
  if (part.type === "ParameterExpansion" && !part.prefix && /^[@*]?$/.test(part.index?.text ?? "")) {
    const { operation, parameter } = part;
    const values = expander.lookUp(parameter);
    if (!operation) return values ?? [UNKNOWN];
    if (operation.type === "Default" && /[-=]/.test(operation.operator)) {
      const fallback = textOf(operation.operand, expander);
      return values?.join("") ? values : [fallback];
    }
  }
  expander.search(part);
  return [UNKNOWN];
}

function expandPart(part: WordPart, expander: Expander, isQuoted: boolean): string {
  if ("value" in part) return part.value;
  if (part.type === "DoubleQuoted" || part.type === "LocaleString")
    return part.parts.map((inner) => expandPart(inner, expander, true)).join("");
  if (part.type === "BraceExpansion" && !part.parts) return part.text;
  const text = valuesOf(part, expander).join(BREAK);
  return isQuoted ? text : text.replace(/\s+/g, BREAK);
}

function expandWord(word: Word, expander: Expander, isQuoted: boolean): string {
  const text = word.parts?.map((part) => expandPart(part, expander, isQuoted)).join("") ?? word.value;
  return /^~(\/|$)/.test(word.text) ? (expander.lookUp("HOME")?.[0] ?? UNKNOWN) + text.slice(1) : text;
}

/** A word where the shell does not split it, as in an assignment. */
export const textOf = (word: Word, expander: Expander): string =>
  expandWord(word, expander, true).replaceAll(BREAK, " ");

function expandBraces(text: string): string[] {
  const [, before = "", choices, after = ""] = /^([^{]*)\{([^{}]*,[^{}]*)\}(.*)$/s.exec(text) ?? [];
  return choices?.split(",").map((choice) => before + choice + after) ?? [text];
}

/** The arguments that a word becomes. Wildcards stay as they are written. */
export function argumentsOf(word: Word, expander: Expander): string[] {
  const fields = expandWord(word, expander, false).split(BREAK);
  const kept = /^(""|''|"\$\{?\w+\}?")$/.test(word.text) ? fields : fields.filter(Boolean);
  return word.parts?.some(({ type }) => type === "BraceExpansion") ? kept.flatMap(expandBraces) : kept;
}

export const bodyOf = ({ body }: HereDoc, expander: Expander): string =>
  body.parts?.map((part) => expandPart(part, expander, true).replaceAll(BREAK, " ")).join("") ?? body.text;
