import { parse, type ParsedScript, type SyntaxNode, type Word, type WordPart } from "unbash";

/** The parser is tolerant and guesses at broken input, so a script with any error is no script. */
export function parseShell(command: string): ParsedScript | undefined {
  const script = parse(command);
  return script.errors?.length ? undefined : script;
}

/** For a caller that must say something of every command. `errors` tells whether the tree is a guess. */
export const parseLoosely = (command: string): ParsedScript => parse(command);

const isNode = (value: unknown): value is SyntaxNode => typeof value === "object" && value !== null && "type" in value;

/** In source order. Some nodes work their children out on demand, and list them only in `toJSON`. */
export function childrenOf(node: SyntaxNode & { toJSON?(): object }): SyntaxNode[] {
  const fields: unknown[] = Object.values(node.toJSON?.() ?? node);
  return fields
    .flat()
    .filter(isNode)
    .sort((one, other) => one.pos - other.pos);
}

const isFixed = (part: WordPart): boolean =>
  part.type === "DoubleQuoted"
    ? part.parts.every(isFixed)
    : part.type === "Literal" || part.type === "SingleQuoted" || part.type === "AnsiCQuoted";

/** The text that a program would be given for a word. Undefined if the shell would expand any of it. */
export const literalOf = (word: Word): string | undefined =>
  !word.text.startsWith("~") && (word.parts ?? []).every(isFixed) ? word.value : undefined;

/** The word as a pattern, if unquoted wildcards are all that the shell would expand in it. */
export function globOf(word: Word): string | undefined {
  const isPlain = (part: WordPart) =>
    part.type === "Glob" ? (part.parts ?? []).every(isFixed) : isFixed(part) && !/[*?[\\]/.test(part.text);
  return !word.text.startsWith("~") && word.parts?.every(isPlain) ? word.value : undefined;
}
