/** The worker is t3 itself, carrying out a task. */
export type Actor = "person" | "worker" | "agent";

export type Verdict = { answer: "allow" } | { answer: "ask" | "deny"; reason: string };

export interface Policy {
  mode: "auto" | "interactive";
  require_human_approval_to_merge: boolean;
}

export interface Target {
  /** Absent when nothing was looked up, which gets the strictest answer. */
  policy?: Policy;
  /** The branch is a base branch. */
  protectedBranch?: boolean;
  /** Changed files that CI, git or an agent would obey. */
  sensitivePaths?: readonly string[];
}

type Rule = (actor: Actor, target: Target) => Verdict;

const allow: Verdict = { answer: "allow" };
const ask = (reason: string): Verdict => ({ answer: "ask", reason });
const deny = (reason: string): Verdict => ({ answer: "deny", reason });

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

const rules = {
  read: anyone,
  work: anyone,
  steer: onlyPeople("pause, cancel, redirect or move a ticket by hand"),
  decide: onlyPeople("approve, deny or answer"),
  configure: onlyPeople("change settings, overlays, checks or the choice of agent"),
  // Covers the pull request that comes with the push.
  push: outward(({ protectedBranch, sensitivePaths = [] }) => {
    if (protectedBranch) return deny("a base branch changes only by merging a pull request");
    if (sensitivePaths.length === 0) return undefined;
    return ask(`it changes what CI, git hooks, checks or agents obey: ${sensitivePaths.join(", ")}`);
  }),
  merge: outward(({ policy }) =>
    policy?.require_human_approval_to_merge === false ? undefined : ask("require_human_approval_to_merge is on"),
  ),
  // Closing t3's own pull request, or deleting its merged branch, finishes what a person already decided.
  tidy: outward(({ protectedBranch }) => (protectedBranch ? deny("a base branch is never deleted") : allow)),
} satisfies Record<string, Rule>;

export type Action = keyof typeof rules;

/** The one permission function. */
export const authorize = (actor: Actor, action: Action, target: Target = {}): Verdict => rules[action](actor, target);
