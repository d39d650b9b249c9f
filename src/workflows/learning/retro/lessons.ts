import { lessonTags, MOST_RECALLED_CHARACTERS } from "../../../core/learning/lessons.js";
import type { SkillChange } from "../../../core/learning/suggestion.js";
import { clip, count, fenced, oneLine } from "../../../core/text.js";
import { listWorktrees } from "../../../store/worktrees.js";
import type { Section } from "../../deliver/prompt.js";
import type { Job } from "../../job.js";
import { readSetbacks } from "../setbacks.js";
import { suggest } from "../suggest.js";

/** What one ticket has taught. */
export interface Learned {
  lessons: string[];
  skillChanges?: SkillChange[];
  /** The agent that drew them had read a stranger's text or code. */
  fromStranger?: boolean;
}

const MOST_KEPT = 10;

export async function describeSetbacks({ context, ticket }: Job): Promise<Section> {
  const setbacks = await readSetbacks(context.store, { "tickets.id": ticket.id });
  const described = setbacks.map(({ source, text }) => `From ${source}:\n${fenced(text)}`);
  return ["Why work was sent back", described.join("\n\n")];
}

/** A lesson from work on several repositories belongs to their whole overlay. */
async function repoOfLessons({ context, project, ticket }: Job): Promise<string> {
  const [only, ...others] = await listWorktrees(context.store, ticket.id);
  const repo = project.repos.find(({ name }) => name === (only?.repo ?? ticket.repo));
  return repo && others.length === 0 ? repo.config.path : "";
}

/** Puts the retro on record, together with all that follows from it. */
export async function recordLessons(job: Job, { lessons, skillChanges = [], fromStranger = false }: Learned) {
  const { context, project, ticket } = job;
  const origin = { machine: context.machine, overlay: ticket.overlay, ticket: ticket.id, fromStranger };
  const repo = await repoOfLessons(job);
  const hasSkills = project.overlay.skills.length > 0;
  const message = [`Retro: ${count(lessons.length, "lesson")}`, ...lessons.map((lesson) => `- ${lesson}`)].join("\n");

  await context.store.write(async (tx) => {
    const remember = (words: string, unasked: boolean) => {
      const content = clip(oneLine(words), MOST_RECALLED_CHARACTERS);
      return (
        content && suggest(tx, { ...origin, unasked }, { kind: "lesson", repo, content, tags: lessonTags(ticket) })
      );
    };
    await tx.log({ kind: "retro", ticket: ticket.id, message, data: { lessons } });
    for (const lesson of lessons.slice(0, MOST_KEPT)) await remember(lesson, true);
    for (const change of skillChanges)
      await (hasSkills
        ? suggest(tx, { ...origin, unasked: false }, { kind: "skill", ...change })
        : remember(change.text, false));
  });
}
