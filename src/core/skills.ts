import { readFrontMatter } from "./front-matter.js";
import type { TicketState } from "./machines/ticket.js";
import { badUsage } from "./problems.js";
import { inert } from "./text.js";

export interface Skill {
  name: string;
  description: string;
  requires: string[];
  /** The instructions, without the frontmatter. */
  body: string;
}

/** `t3:ship` and `ship` are one skill. */
const bareName = (name: string): string => name.replace(/^\/?t3:/, "");

/** Reads a SKILL.md. `folder` is its name unless the frontmatter gives one. */
export function parseSkill(source: string, folder: string): Skill {
  const { text, names, body } = readFrontMatter(inert(source));
  return {
    name: text("name").replace(/ #.*/, "") || folder,
    description: text("description"),
    requires: names("requires").map(bareName),
    body: body.trim(),
  };
}

/**
 * The named skills and all that they require, each once and after its own requirements. A name that `find` does not
 * know belongs to somebody else, and is passed through. An excluded skill takes along whatever only it required.
 */
export function resolveSkills<T extends Skill>(
  names: readonly string[],
  find: (name: string) => T | undefined,
  excluded: readonly string[],
): { skills: T[]; outside: string[] } {
  const [skills, outside, seen] = [[] as T[], [] as string[], new Set(excluded.map(bareName))];
  function visit(name: string, trail: string[]) {
    if (trail.includes(name)) {
      const circle = [...trail.slice(trail.indexOf(name)), name].join(" → ");
      throw badUsage("skill_cycle", `Skills require each other in a circle: ${circle}.`, "Remove one of the links.");
    }
    if (seen.has(name)) return;
    seen.add(name);
    const skill = find(name);
    if (!skill) return void outside.push(name);
    for (const required of skill.requires) visit(required, [...trail, name]);
    skills.push(skill);
  }
  for (const name of names) visit(bareName(name), []);
  return { skills, outside };
}

/** A phase is named as t3's steps are, or by what one is doing. */
// prettier-ignore
export const skillOfPhase = {
  triage: "triage",
  plan: "ticket", planning: "ticket", scoping: "ticket",
  code: "code", coding: "code",
  debug: "debug", debugging: "debug",
  test: "test", testing: "test",
  e2e: "e2e",
  review: "review", reviewing: "review",
  ship: "ship", shipping: "ship",
  retro: "retro",
  answer: "answerer",
  // A job's row names its own skill.
  job: "rules",
} as const;

export type SkillPhase = keyof typeof skillOfPhase;

/** The phase that comes next for a ticket in each state. */
export const phaseOfState: Partial<Record<TicketState, SkillPhase>> = {
  not_started: "plan",
  scoped: "plan",
  started: "plan",
  planned: "code",
  coded: "test",
  tested: "review",
  reviewed: "ship",
  shipped: "ship",
  in_review: "ship",
  merged: "retro",
};
