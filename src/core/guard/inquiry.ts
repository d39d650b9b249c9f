import type { Environment } from "../ports/processes.js";
import type { Problem } from "../problems.js";
import { escapeRegExp } from "../text.js";

export interface ManagedRepo {
  overlay: string;
  /** The main clone. */
  path: string;
  /** Branch names, in which `*` matches anything. */
  protectedBranches: string[];
  /** What its forge calls it, as `owner/name` in lower case. */
  slugs: string[];
}

export interface Checkout {
  top: string;
  gitDirectory: string;
  /** The git directory that all worktrees share. */
  commonDirectory: string;
  branch: string | undefined;
  /** Undefined when no overlay manages it. */
  repo: ManagedRepo | undefined;
}

export type Managed = Checkout & { repo: ManagedRepo };

/** All that the guard may know besides the command. Most commands need none of the functions. */
export interface Surroundings {
  cwd: string;
  env: Environment;
  repos: readonly ManagedRepo[];
  /** Files and folders that configure t3. */
  configuration: readonly string[];
  /** The path with its links followed, as far as it exists. */
  realPath(this: void, path: string): string;
  checkoutAt(path: string): Checkout | undefined;
  /** What a git command that only reads prints. Undefined if it fails. */
  askGit(cwd: string, ...args: string[]): string | undefined;
  readFile(path: string): string | undefined;
}

/** A push that may go ahead if its commits pass the gates. */
export interface Push {
  cwd: string;
  remote: string;
  /** A revision. */
  source: string;
  branch: string;
  /** The messages of commits that the same command makes first, which therefore do not exist yet. */
  pendingMessages: string[];
  /** Commits that the same command first puts under a branch or a tag, as by a merge or a reset. */
  brought: string[];
}

/** A text that may go to the forge of the repository at `cwd` if it passes the gates. */
export interface OutgoingText {
  cwd: string;
  text: string;
}

export interface Judgement {
  problems: Problem[];
  pushes: Push[];
  texts: OutgoingText[];
  /** The arguments of each call of t3, for the registry to say who may make it. */
  commands: string[][];
  edited: Managed[];
}

/** What the command has done to a checkout by the time that a later part of it runs. */
export interface Progress {
  branch: string | undefined;
  messages: string[];
  /** The revisions that it has put under a branch or a tag. */
  brought: string[];
  hasEdits: boolean;
  /** It has commits whose content cannot be told beforehand. */
  isUnforeseeable: boolean;
}

/** One tool call under judgement. */
export interface Inquiry extends Judgement {
  around: Surroundings;
  /** All of the call's text. */
  text: string;
  /** Those that the call itself has made so far, for git or a forge's client. */
  aliases: Map<string, string>;
  progressOf(checkout: Checkout): Progress;
}

export const isManaged = (checkout: Checkout | undefined): checkout is Managed => checkout?.repo !== undefined;

export const isMainClone = ({ top, repo }: Managed): boolean => top === repo.path;

const matches = (pattern: string, name: string) =>
  new RegExp(`^${pattern.split("*").map(escapeRegExp).join(".*")}$`).test(name);

/** A name with a wildcard is protected if it covers a branch that is. */
export const isProtected = ({ protectedBranches }: ManagedRepo, name: string): boolean =>
  protectedBranches.some((branch) => matches(branch, name) || (name.includes("*") && matches(name, branch)));
