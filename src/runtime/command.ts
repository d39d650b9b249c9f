import type * as z from "zod";
import type { Action } from "../core/permissions.js";
import type { Result } from "../core/problems.js";
import type { Context } from "./context.js";

/** How a surface lays out text. Commands say what is what, and never emit an escape sequence themselves. */
export interface Layout {
  strong(this: void, text: string): string;
  faint(this: void, text: string): string;
  /** Colours a state or verdict by whether it is good, bad or waiting. */
  state(this: void, text: string): string;
  diff(this: void, text: string): string;
  time(this: void, iso: string): string;
  /** Aligned columns, under headings if there are any. */
  table(this: void, rows: readonly (readonly string[])[], headings?: readonly string[]): string;
}

/** An exit code of 10 or more, which a command gives when it fails with the problem `code`. */
export interface OwnExit {
  exit: number;
  code: string;
  meaning: string;
}

export interface Command<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  /** Each key is a flag, with dashes for underscores, unless it is listed under `positional`. */
  input: Input;
  positional?: readonly string[];
  output: Output;
  /** The permission that the caller needs, and any more that a given input needs. */
  needs: Action;
  alsoNeeds?(input: z.output<Input>): Action[];
  /** Shown under the summary in help. */
  details?: string;
  exits?: readonly OwnExit[];
  run(input: z.output<Input>, context: Context): Promise<Result<z.output<Output>>>;
  render(value: z.output<Output>, layout: Layout): string;
  /** `render` gets the value with its control characters, which an export must not lose, and makes them inert itself. */
  escapesItself?: boolean;
  /** For a command that can wait: the input that continues it once a person has decided. */
  resume?(input: z.output<Input>, value: z.output<Output>): z.input<Input>;
  /** The arguments of a command that the command line runs next, and whose exit code it gives. */
  leadsTo?(value: z.output<Output>): string[] | null;
}

export const defineCommand = <Input extends z.ZodObject, Output extends z.ZodType>(
  command: Command<Input, Output> & { positional?: readonly (keyof z.output<Input>)[] },
): Command<Input, Output> => command;

export const flagOf = (key: string): string => `--${key.replaceAll("_", "-")}`;

/** How an input is spelled on the command line. */
export const spelling = (command: Command, key: string): string =>
  command.positional?.includes(key) ? key.toUpperCase() : flagOf(key);
