import picomatch from "picomatch";
import { emailAddresses, type Rule } from "./rules.js";

export type PrivacyProfile = "" | "relaxed" | "strict";

/** Whether an address is a forge's stand-in, or matches one of the user's globs. */
export const mayBeShown = (email: string, publicEmails: readonly string[]): boolean =>
  /^no-?reply@|@(users\.)?noreply\./i.test(email) || picomatch.isMatch(email, [...publicEmails], { nocase: true });

const detail = (what: string, pattern: RegExp, isHarmless: (found: string) => boolean = () => false): Rule => ({
  code: "private_detail",
  what,
  find: (text) => [...text.matchAll(pattern)].flatMap(({ index, 0: found }) => (isHarmless(found) ? [] : index)),
});

const aboutTheMachine = [
  detail(
    "the path of a home folder",
    /(?<![\w.}])(?:\/home\/|\/Users\/|[A-Z]:\\+Users\\+)\w[\w.-]*(?=[/\\])/g,
    (path) => /\W(user|username|you|me|name|example|runner|node|ubuntu|app|linuxbrew|Shared|Public)$/.test(path),
  ),
  detail(
    "an address on a private network",
    /(?<![\w.=^~-])(?:10\.\d{1,3}|192\.168|172\.(?:1[6-9]|2\d|3[01]))(?:\.\d{1,3}){2}(?!\w|\.\d|\/\d\d?\b)/g,
  ),
  // Without the slashes or the @, this would be `config.local` or `options.internal`.
  detail(
    "the name of an internal host",
    /(?<=:\/\/|\w@)(?:[\w-]+\.)+(?:internal|intranet|corp|lan|local)(?![\w-]|\.\w)/gi,
    (host) => host.endsWith(".docker.internal"),
  ),
];

export function privacyRules(profile: PrivacyProfile, publicEmails: readonly string[]): Rule[] {
  const isHarmless = (email: string) =>
    /[@.]example\.(com|org|net)$|\.(example|invalid|test)$/i.test(email) || mayBeShown(email, publicEmails);
  if (profile === "strict") return [...aboutTheMachine, detail("an email address", emailAddresses, isHarmless)];
  return profile === "relaxed" ? aboutTheMachine : [];
}
