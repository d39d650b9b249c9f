import type { CallDescription } from "./ports/tools.js";

/** The worker is t3 itself, carrying out a task. */
export type Actor = "person" | "worker" | "agent";

export type Verdict = { answer: "allow" } | { answer: "ask" | "deny"; reason: string };

export interface Policy {
  mode: "auto" | "interactive";
  require_human_approval_to_merge: boolean;
  on_behalf_post_mode?: "draft_or_ask" | "ask" | "immediate";
  require_human_approval_to_answer?: boolean;
}

/** What each mode lets the built-in agent do besides reading. Only the last takes its commands out of the sandbox. */
const presets = {
  "read-only": { write: "deny", shell: "deny" },
  "workspace-write": { write: "allow", shell: "deny" },
  prompt: { write: "ask", shell: "ask" },
  allow: { write: "allow", shell: "allow" },
  "danger-full-access": { write: "allow", shell: "allow" },
} as const;

export type PermissionMode = keyof typeof presets;

export const permissionModes = Object.keys(presets) as PermissionMode[];

/** Whether a mode permits anything that the other would not. */
export function widens(mode: PermissionMode, other: PermissionMode): boolean {
  const rank = (of: PermissionMode, effect: "write" | "shell") => ["deny", "ask", "allow"].indexOf(presets[of][effect]);
  if (mode === "danger-full-access") return other !== mode;
  return rank(mode, "write") > rank(other, "write") || rank(mode, "shell") > rank(other, "shell");
}

export interface ToolUse extends Pick<CallDescription, "effect" | "outside" | "protected"> {
  mode: PermissionMode;
  /** Set for a command that would run with no sandbox. `declared` means that it is one of the overlay's own. */
  unconfined?: { unattended: boolean; declared: boolean } | undefined;
}

export interface Target {
  tool?: ToolUse;
  /** Absent when nothing was looked up, which gets the strictest answer. */
  policy?: Policy;
  /** The branch is a base or default branch, or the forge protects it. */
  protectedBranch?: boolean;
  /** Changed files that CI, git or an agent would obey. */
  sensitivePaths?: readonly string[];
  /** The push goes to a remote other than the one that the overlay has for the repository. */
  unlistedRemote?: boolean;
  /** The ticket's text is by somebody who cannot push. */
  fromStranger?: boolean;
  /** Authors of public pull requests who are not among the user's identities. */
  untrustedAuthors?: readonly string[];
  /** The ticket is the maintainer's, and no person has accepted it. */
  unaccepted?: { mayOpenDraft: boolean } | undefined;
  /** The post answers somebody's question. */
  isAnswer?: boolean | undefined;
  /** The suggestion is a retro's lesson, or that of a job whose row does not ask. */
  unasked?: boolean;
}

type Rule = (actor: Actor, target: Target) => Verdict;

const allow: Verdict = { answer: "allow" };
const ask = (reason: string): Verdict => ({ answer: "ask", reason });
const deny = (reason: string): Verdict => ({ answer: "deny", reason });

const NOT_ACCEPTED = "it is the maintainer's work, and you have not accepted it";

const anyone: Rule = () => allow;

const onlyPeople =
  (what: string): Rule =>
  (actor) =>
    actor === "person" ? allow : deny(`only a person may ${what}`);

/** A write that leaves the machine. `concern` may object to it before the mode does. */
const outward =
  (concern: (target: Target) => Verdict | undefined = () => undefined): Rule =>
  (actor, target) => {
    if (actor === "agent") return deny("agents do not write to the forge; t3 does that for them");
    return concern(target) ?? (target.policy?.mode === "auto" ? allow : ask("the mode is interactive"));
  };

const useTool: Rule = (_actor, { tool, fromStranger }) => {
  if (!tool) return deny("nothing is known of the call");
  const { mode, effect, unconfined } = tool;
  if (tool.outside) return deny("it reaches outside the workspace");
  if (unconfined && fromStranger) return deny("a stranger's ticket runs no command without a sandbox");
  if (effect === "read" || effect === "inspect" || mode === "danger-full-access") return allow;
  if (tool.protected) return deny("git's metadata and agents' settings are not for an agent to change");
  const preset = presets[mode][effect];
  if (preset !== "allow") return { answer: preset, reason: `the permission mode is ${mode}` };
  return unconfined?.unattended && !unconfined.declared
    ? ask("there is no sandbox, and the overlay does not declare this command")
    : allow;
};

const rules = {
  read: anyone,
  work: anyone,
  steer: onlyPeople("pause, cancel, redirect or move a ticket by hand"),
  decide: onlyPeople("approve, deny or answer"),
  configure: onlyPeople("change settings, overlays, checks or the choice of agent"),
  widen: onlyPeople("give a run more than the permission_mode setting does"),
  erase: onlyPeople("stop or undo a run, or delete or import records"),
  tool: useTool,
  // Covers the pull request that comes with the push.
  push: outward(({ protectedBranch, unaccepted, unlistedRemote, fromStranger, sensitivePaths = [] }) => {
    if (unaccepted && !unaccepted.mayOpenDraft) return deny(NOT_ACCEPTED);
    if (protectedBranch) return deny("a default or protected branch changes only by merging a pull request");
    if (unlistedRemote) return ask("the overlay does not name that remote");
    if (sensitivePaths.length > 0)
      return ask(`it changes what CI, git hooks, checks or agents obey: ${sensitivePaths.join(", ")}`);
    return fromStranger ? ask("the ticket is a stranger's, and CI would run its code outside the sandbox") : undefined;
  }),
  merge: outward(({ policy, unaccepted, fromStranger, untrustedAuthors }) => {
    if (unaccepted) return deny(NOT_ACCEPTED);
    if (policy?.require_human_approval_to_merge !== false) return ask("require_human_approval_to_merge is on");
    if (fromStranger) return ask("the ticket was written by somebody who cannot push");
    if (untrustedAuthors?.length === 0) return undefined;
    return ask(
      `the repository is public, and t3 identities list lacks ${untrustedAuthors?.join(", ") ?? "its author"} (t3 identities seed adds you)`,
    );
  }),
  post: outward(({ policy, unaccepted, isAnswer }) => {
    if (policy?.on_behalf_post_mode !== "immediate" || unaccepted) return ask("it is posted in your name");
    return isAnswer && policy.require_human_approval_to_answer !== false
      ? ask("require_human_approval_to_answer is on")
      : undefined;
  }),
  // Acting on what a retro, a dream or a scheduled job suggests.
  adopt: (_actor, { fromStranger, unasked }) => {
    if (fromStranger) return ask("it was drawn from a stranger's text");
    return unasked ? allow : ask("it is t3's own suggestion");
  },
  // Closing t3's own pull request, or deleting its merged branch, finishes what a person already decided.
  tidy: outward(({ protectedBranch }) => (protectedBranch ? deny("a base branch is never deleted") : allow)),
} satisfies Record<string, Rule>;

export type Action = keyof typeof rules;

/** No delivery waits for an approval of this, so there is no agent to give feedback to. */
export const isAside = (action: string): boolean => action === "post" || action === "adopt";

/** The one permission function. */
export const authorize = (actor: Actor, action: Action, target: Target = {}): Verdict => rules[action](actor, target);
