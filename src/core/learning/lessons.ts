import { ticketName } from "../machines/ticket.js";
import { sharedTopics, topicsOf, topicWords } from "./likeness.js";

// A lesson is a memory with a tag that names the ticket it was learned on. Tags survive an export and a merge.

interface Tagged {
  content: string;
  tags: readonly string[];
}

const MOST_TOPIC_TAGS = 8;

/** The most of a memory that a prompt holds. */
export const MOST_RECALLED_CHARACTERS = 1000;

/** The title's words let a later ticket on the same subject find a lesson that never names it. */
export const lessonTags = ({ id, title }: { id: number; title: string }): string[] => [
  `from:${ticketName(id)}`,
  ...topicWords(title)
    .filter((word) => word.length <= 40)
    .slice(0, MOST_TOPIC_TAGS),
];

/** The names of the tickets that taught it. */
export const sourcesOf = ({ tags }: Tagged): string[] => tags.flatMap((tag) => /^from:(T\d+)$/.exec(tag)?.[1] ?? []);

export const isLesson = (memory: Tagged): boolean => sourcesOf(memory).length > 0;

/** Lessons pile up unasked, so any shared word is not enough: it takes one topic of a task's first line, or two in all. */
export function bearsOn(task: string): (memory: Tagged) => boolean {
  const [title, whole] = [topicsOf(task.split("\n", 1)[0] ?? ""), topicsOf(task)];
  return (memory) => {
    if (!isLesson(memory)) return true;
    const topics = topicsOf([...memory.tags, memory.content].join(" "));
    return sharedTopics(title, topics) > 0 || sharedTopics(whole, topics) > 1;
  };
}
