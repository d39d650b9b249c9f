import { basename, dirname, join } from "node:path";
import type { Overlay } from "../../core/overlay.js";
import { parseSkill, resolveSkills, type Skill } from "../../core/skills.js";
import type { Context } from "../../runtime/context.js";
import { isFile, readTextFile } from "../files.js";
import { skillFiles } from "../projects/overlay-code.js";
import { realPath } from "./checkouts.js";

export interface SkillFile extends Skill {
  file: string;
}

export const skillsFolder = ({ packageRoot }: Context): string => join(packageRoot, "plugin", "skills");

const readSkill = (file: string): SkillFile => ({
  ...parseSkill(readTextFile(file), basename(dirname(file))),
  file: realPath(file),
});

/** The skills within reach of one overlay: t3's own, and the overlay's. */
export function openLibrary(context: Context, overlay: Overlay | undefined, excluded: readonly string[]) {
  function findOwn(name: string) {
    const file = join(skillsFolder(context), name, "SKILL.md");
    return /^[\w-]+$/.test(name) && isFile(file) ? readSkill(file) : undefined;
  }
  // An overlay's skill adds to one of t3's that has the same name, and so is known by a longer one.
  const theirs = (overlay ? skillFiles(context, overlay) : [])
    .map(readSkill)
    .map((skill) => (findOwn(skill.name) ? { ...skill, name: `${overlay?.name}:${skill.name}` } : skill));
  const find = (name: string) => findOwn(name) ?? theirs.find((skill) => skill.name === name);
  return {
    ofOverlay: theirs.map(({ name }) => name),
    find,
    resolve: (names: readonly string[]) => resolveSkills(names, find, excluded),
  };
}

export const describeOutside = (names: readonly string[]): string =>
  names.length > 0 ? `Load these with the Skill tool too, if they are installed: ${names.join(", ")}.` : "";
