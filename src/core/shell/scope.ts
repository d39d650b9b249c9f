import { isAbsolute, resolve } from "node:path";
import { UNKNOWN } from "./expand.js";

/** The most items that are followed one by one, in a loop or through xargs. */
export const MAX_TURNS = 20;

/** What one shell knows. A subshell or a child process gets a copy. */
export interface Scope {
  cwd: string;
  /** Where `cd -` leads. */
  previous: string;
  /** Where `popd` leads, from the last. */
  pushed: string[];
  variables: Map<string, readonly string[]>;
  args: readonly string[];
  isBare: boolean;
  stdin: string;
  depth: number;
}

export const fork = (scope: Scope, changes?: Partial<Scope>): Scope => ({
  ...scope,
  pushed: [...scope.pushed],
  variables: new Map(scope.variables),
  ...changes,
});

export const pathFrom = (cwd: string, path: string): string =>
  path.startsWith(UNKNOWN) || (!isAbsolute(path) && cwd.startsWith(UNKNOWN)) ? UNKNOWN : resolve(cwd, path);

export const splitAssignment = (word: string) => [word.replace(/=.*/s, ""), word.replace(/^[^=]*=/, "")] as const;

/** The trace under way, for a program that runs others or changes what the shell knows. Each run gives what it prints. */
export interface Tracer {
  run(this: void, words: string[], scope: Scope): string;
  runScript(this: void, text: string, scope: Scope): string;
  lookUp(this: void, name: string, scope: Scope): readonly string[] | undefined;
  aliases: Map<string, string>;
  /** What the script has written so far, in case it then runs it. */
  written: Map<string, string>;
}

export function setAll(names: string[], value: string, scope: Scope): string {
  for (const name of names) scope.variables.set(name, [value]);
  return "";
}
