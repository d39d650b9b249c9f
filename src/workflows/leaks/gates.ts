import { once } from "../../core/async.js";
import { mayBeShown, privacyRules } from "../../core/leaks/privacy.js";
import { bannedRules, findTerm, linesAt, type Rule } from "../../core/leaks/rules.js";
import type { Overlay } from "../../core/overlay.js";
import { Failure, type Problem } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { readSettings, type Settings } from "../../runtime/settings.js";
import type { Repo } from "../projects/project.js";
import { foreignGates, type Gate, visibilityOf } from "./overlay-marks.js";

const MAX_PROBLEMS = 20;

/** Where something is going. With no repository, it is the overlay's own chat or wiki. */
export interface Recipient {
  overlay: Overlay | undefined;
  repo?: Repo | undefined;
  /** It is a remote other than the repository's own, so nobody can say who reads it. */
  isElsewhere?: boolean;
}

export interface Leak extends Pick<Rule, "code" | "what"> {
  /** Counted from 1 in the text that was scanned. */
  line: number;
}

export interface Gates {
  /** The first occurrence of each thing that may not go there. `path` tells the text's format. */
  scan(text: string, path?: string): Promise<Leak[]>;
  /** Whether a text has a banned or private name in it. */
  mentionsName(text: string): Promise<boolean>;
  /** Why a commit that bears this address may not go there, if it may not. */
  objectionTo(email: string): Promise<string | undefined>;
}

/** The variable only adds to the setting, so that it is no way to loosen the gate. */
export const bannedBrands = ({ env }: Context, { banned_brands }: Settings): string[] => [
  ...new Set([...banned_brands, ...(env.TEATREE_BANNED_BRANDS?.match(/[^,\s"[\]](?:[^,\n"[\]]*[^,\s"[\]])?/g) ?? [])]),
];

/** The one set of leak gates, which every commit and every posted text goes through. */
export async function openGates(context: Context, { overlay, repo, isElsewhere }: Recipient): Promise<Gates> {
  const settings = await readSettings(context, overlay?.id);
  const { privacy, public_emails } = settings;
  const isPublic = once(async () => isElsewhere || (repo !== undefined && (await visibilityOf(repo)) !== "private"));
  const named: Gate[] = [
    ...bannedRules(settings.banned_terms, bannedBrands(context, settings)),
    ...(await foreignGates(context, overlay, settings)),
    ...(overlay?.private_terms ?? []).map((term): Gate => ({
      code: "overlay_leak",
      what: `"${term}", which ${overlay?.name} keeps out of public repositories`,
      find: findTerm(term, "brand"),
      applies: isPublic,
    })),
  ];
  const all = [...named, ...privacyRules(privacy, public_emails)];
  // Gitea's tokens look like any hash, so only knowing this one finds it. A push over SSH may have none.
  const findToken = once(async () => repo?.token().catch(() => undefined));

  async function passThrough(gates: readonly Gate[], text: string) {
    const found = [];
    for (const gate of gates) {
      const [offset] = gate.find(text);
      if (offset !== undefined && (await (gate.applies?.() ?? true))) found.push({ ...gate, offset });
    }
    return found;
  }

  return {
    async scan(text, path = "text.md") {
      const secrets = await (await context.adapters.secretScanner())(text, path);
      const token = await findToken();
      if (token && text.includes(token)) secrets.push({ kind: "the forge's token", offset: text.indexOf(token) });
      return [
        ...secrets.map(({ kind, offset }) => ({ code: "secret_found" as const, what: `a secret (${kind})`, offset })),
        ...(await passThrough(all, text)),
      ].map(({ code, what, offset }) => ({ code, what, line: linesAt(text, [offset])[0] ?? 1 }));
    },

    mentionsName: async (text) => (await passThrough(named, text)).length > 0,

    async objectionTo(email) {
      if (mayBeShown(email, public_emails)) return undefined;
      // Taken apart, it no longer has the carve-out of an address that is merely mentioned.
      const [telltale] = await passThrough(named, `${email} ${email.replace("@", " ")}`);
      const isListedOnly = public_emails.length > 0 || privacy === "strict";
      const objection = telltale ? `has ${telltale.what}` : isListedOnly ? "is not in public_emails" : undefined;
      return objection && (await isPublic()) ? objection : undefined;
    },
  };
}

const remedies: Record<Leak["code"], string> = {
  secret_found: 'Revoke it if it is real. A harmless fixture\'s path can go under "allow_secrets_in" in the overlay.',
  banned_term: "t3 config list shows what is banned.",
  overlay_leak: "If it may be known there, the user can add it to the allowed_terms setting.",
  private_detail: "The privacy setting forbids it.",
};

/** `place` starts the sentence. */
export const explainLeak = ({ code, what }: Leak, place: string, action: string): Problem => ({
  code,
  message: `${place} has ${what}.`,
  next: `${action} ${remedies[code]}`,
});

/** What is wrong with a text that is about to be published. `name` starts a sentence, as in "The review". */
export async function leaksInText(context: Context, to: Recipient, name: string, text: string): Promise<Problem[]> {
  const leaks = await (await openGates(context, to)).scan(text);
  return leaks.map((leak) => explainLeak(leak, name, "Take out every occurrence."));
}

export function refuseLeaks(problems: readonly Problem[]): void {
  if (problems.length > 0) throw new Failure("refused", problems.slice(0, MAX_PROBLEMS));
}
