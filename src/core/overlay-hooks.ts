// What a TypeScript overlay's functions are given. They run inside t3, as the user: an overlay is trusted code.

type Eventually<T> = T | Promise<T>;

export interface HookTicket {
  title: string;
  body: string;
  /** The repository that holds the issue. */
  repo: string;
  issue: number | null;
}

export interface HookWorktree {
  ticket: HookTicket;
  repo: string;
  path: string;
  /** The ticket's own variables: its database, its services and the repository's `env`. */
  env: Readonly<Record<string, string>>;
  /** Runs a shell command in the worktree as a setup command is run, and throws if it fails. */
  run(this: void, command: string): Promise<void>;
}

export interface HookPullRequest {
  ticket: HookTicket;
  repo: string;
  title: string;
  body: string;
  files: readonly string[];
}

export interface OverlayHooks {
  /** The repositories that a ticket needs. Undefined leaves it to the `when` rules. */
  select_repos(this: void, ticket: HookTicket): Eventually<string[] | undefined>;
  /** Runs in each new worktree, after its setup commands. It must be safe to run twice. */
  provision(this: void, worktree: HookWorktree): Eventually<void>;
  /** One sentence for each thing that is wrong. Any stops the pull request. */
  validate_pull_request(this: void, pull: HookPullRequest): Eventually<string[]>;
  /** Throws if something is wrong. What it returns is shown beside the check. */
  health(this: void): Eventually<string | void>;
  /** What it returns is printed. */
  command(this: void, args: readonly string[]): Eventually<string | void>;
}
