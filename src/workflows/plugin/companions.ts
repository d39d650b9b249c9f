import { existsSync, lstatSync, mkdirSync, mkdtempSync, readlinkSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWithin } from "../../core/paths.js";
import { failed, type Problem } from "../../core/problems.js";
import { withoutCredential } from "../../core/remotes.js";
import { oneLine, shellWord } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import type { Settings } from "../../runtime/settings.js";
import { expandPath, isFile, namesIn } from "../files.js";
import { gitAsker, readIfThere, realPath } from "./checkouts.js";
import { claudeHome } from "./claude-settings.js";
import { skillsFolder } from "./library.js";

export type Wishes = Pick<Settings, "companion_skills" | "excluded_skills">;

type Companion = Settings["companion_skills"][number];

/** One thing that setup has to do. */
export interface Change {
  what: string;
  make(): unknown;
}

const companionsFolder = ({ home }: Context) => join(home, "companions");
const usersSkills = (context: Context) => join(claudeHome(context), "skills");

async function fetchPinned(context: Context, { url, commit }: Companion, folder: string): Promise<void> {
  mkdirSync(dirname(folder), { recursive: true });
  const cwd = mkdtempSync(`${folder}.`);
  const from = /^[~.]/.test(url) ? expandPath(url, context.userHome, context.userHome) : url;
  const env = { ...context.env, GIT_TERMINAL_PROMPT: "0" };
  try {
    for (const step of [["init"], ["fetch", "--depth=1", "--", from, commit], ["checkout", "--detach", commit]]) {
      const args = ["-c", "core.hooksPath=/dev/null", ...step];
      const launch = { program: "git", args, cwd, env, signal: context.signal, timeoutMs: 120_000 };
      const { code, stderr } = await (await context.adapters.processes()).capture(launch);
      if (code === 0) continue;
      const message = withoutCredential(`Cannot fetch ${commit} from ${url}: ${oneLine(stderr)}`);
      throw failed("companion_unavailable", message, "Correct companion_skills, then run t3 setup again.");
    }
    renameSync(cwd, folder);
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** Each pinned commit has a folder of its own, so a fetched one never changes. */
export const companionFetches = (context: Context, companions: readonly Companion[]): Change[] =>
  companions
    .map((companion) => ({ companion, folder: join(companionsFolder(context), companion.commit) }))
    .filter(({ folder }) => !existsSync(folder))
    .map(({ companion, folder }) => ({
      what: `Fetch ${withoutCredential(companion.url)} at ${companion.commit}, and link its skills`,
      make: () => fetchPinned(context, companion, folder),
    }));

/** The folder of each skill that the fetched companions have, by name. */
function wantedLinks(context: Context, { companion_skills, excluded_skills }: Wishes) {
  const parents = companion_skills.flatMap(({ commit }) =>
    [".", "skills"].map((name) => join(companionsFolder(context), commit, name)),
  );
  const skills = parents.flatMap((parent) => namesIn(parent).map((name) => [name, join(parent, name)] as const));
  return new Map(
    skills.filter(([name, folder]) => isFile(join(folder, "SKILL.md")) && !excluded_skills.includes(name)),
  );
}

/** Where a link of t3's own making leads. Undefined for anything else. */
function ownLink(context: Context, path: string): string | undefined {
  const target = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() && readlinkSync(path);
  return target && isWithin(target, companionsFolder(context)) ? target : undefined;
}

export function companionLinks(context: Context, settings: Wishes): Change[] {
  const wanted = wantedLinks(context, settings);
  const folder = usersSkills(context);
  return [...new Set([...namesIn(folder), ...wanted.keys()])].flatMap((name) => {
    const [path, target] = [join(folder, name), wanted.get(name)];
    const current = ownLink(context, path);
    if (current === target || (!current && lstatSync(path, { throwIfNoEntry: false }))) return [];
    function make() {
      rmSync(path, { force: true });
      mkdirSync(folder, { recursive: true });
      if (target) symlinkSync(target, path);
    }
    return { what: `${target ? "Link" : "Unlink"} the skill ${name}`, make };
  });
}

/** Skills that Claude Code would read in place of the real ones. None is ever deleted: it may hold the user's edits. */
export function staleCopies(context: Context, settings: Wishes): Problem[] {
  const [own, wanted] = [namesIn(skillsFolder(context)), wantedLinks(context, settings)];
  const stale = (path: string, what: string): Problem => ({
    code: "stale_skill",
    message: `${path} ${what}.`,
    next: `Keep any edits of yours, remove ${shellWord(path)}, and run t3 setup again.`,
  });
  const copies = namesIn(usersSkills(context)).flatMap((name) => {
    const [path, original] = [join(usersSkills(context), name), name.replace(/^t3[-:]/, "")];
    if (wanted.has(name) && !ownLink(context, path)) return stale(path, "hides the pinned companion of that name");
    if (!own.includes(original) || ownLink(context, path) || isWithin(realPath(path), realPath(skillsFolder(context))))
      return [];
    // A skill of the user's own may well be called review.
    const isCopy = /\b(teatree|t3)\b|^requires: \[rules/im.test(readIfThere(join(path, "SKILL.md")) ?? "");
    return isCopy ? stale(path, `is a copy of t3's ${original} skill, and will not be updated with it`) : [];
  });
  const edited = settings.companion_skills
    .map(({ commit }) => join(companionsFolder(context), commit))
    .filter((folder) => existsSync(folder) && gitAsker(context.env)(folder, "status", "--porcelain") !== "");
  return [...copies, ...edited.map((folder) => stale(folder, "differs from its pinned commit"))];
}
