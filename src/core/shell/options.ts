export interface Options {
  /** Each flag that was given, with its dashes, and its values. A cluster such as `-am` gives one for each letter. */
  flags: Map<string, string[]>;
  operands: string[];
  /** The operands that came after `--`. They are in `operands` too. */
  afterDashes: string[] | undefined;
}

/**
 * Reads arguments the way that getopt does. `valued` lists the flags that take a value, separated by spaces: `-mF`
 * is two letters, and after `?` come letters whose value can only be attached. With `inOrder`, flags end at the first
 * operand, as they do for a program that starts another.
 */
export function readOptions(args: readonly string[], valued = "", inOrder = false): Options {
  const known = valued.split(/\s+/);
  const hasLetter = (mark: RegExp, letter: string) => known.some((entry) => mark.test(entry) && entry.includes(letter));
  const options: Options = { flags: new Map(), operands: [], afterDashes: undefined };
  const give = (flag: string, value = "") => options.flags.set(flag, [...(options.flags.get(flag) ?? []), value]);

  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? "";
    const isOperand = arg === "-" || !arg.startsWith("-");
    if (arg === "--" || (isOperand && inOrder)) {
      if (!isOperand) options.afterDashes = args.slice(++at);
      options.operands.push(...args.slice(at));
      break;
    }
    if (isOperand) options.operands.push(arg);
    else if (arg.startsWith("--")) {
      const [, flag = "", inline] = /^([^=]*)(?:=(.*))?$/s.exec(arg) ?? [];
      give(flag, inline ?? (known.includes(flag) ? args[++at] : ""));
    } else {
      for (let index = 1; index < arg.length; index++) {
        const [letter, rest] = [arg.charAt(index), arg.slice(index + 1)];
        const needsValue = hasLetter(/^-[^-]/, letter);
        const takesRest = needsValue || hasLetter(/^\?/, letter);
        give(`-${letter}`, takesRest ? rest || (needsValue ? args[++at] : "") : "");
        if (takesRest) break;
      }
    }
  }
  return options;
}

/** The values given to any of the flags, which are separated by spaces. */
export const valuesOf = ({ flags }: Options, names: string): string[] =>
  names.split(" ").flatMap((name) => flags.get(name) ?? []);

export const hasFlag = (options: Options, names: string): boolean =>
  valuesOf(options, names).some((value) => value !== "false");
