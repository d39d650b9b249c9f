import { isLesson, MOST_RECALLED_CHARACTERS } from "./lessons.js";
import { likeness, statementsOf, topicsOf } from "./likeness.js";

// What a dream would do to the memories of one scope.

export interface Note {
  id: number;
  content: string;
  tags: readonly string[];
}

/** As many as an import takes. */
const MOST_TAGS = 50;
const LINKS_EACH = 3;
const LINKED_LIKENESS = 0.4;
/** A word that more memories have than this is no way to find a memory's kin. */
const TOO_COMMON = 100;

function indexBy<T>(items: readonly T[], keysOf: (item: T) => Iterable<string>) {
  const index = new Map<string, T[]>();
  for (const item of items) for (const key of keysOf(item)) if (!index.get(key)?.push(item)) index.set(key, [item]);
  /** The items under each of an item's keys, the fewest first. */
  return (item: T): T[][] => [...keysOf(item)].map((key) => index.get(key) ?? []).sort((a, b) => a.length - b.length);
}

/** Whether a prompt that holds `whole` has been told all that `part` says, in its order. */
export function saysAllOf(whole: Note, part: Note): boolean {
  const said = (text: string) => `\n${statementsOf(text).join("\n")}\n`;
  return said(whole.content.slice(0, MOST_RECALLED_CHARACTERS)).includes(said(part.content));
}

/**
 * Each memory that another says all of, with the fullest and newest such other. Nothing is reworded. A lesson and a
 * note stay apart, since they are recalled and decay by different rules.
 */
export function findDuplicates<T extends Note>(notes: readonly T[]): { memory: T; into: T }[] {
  const entries = notes
    .map((note) => ({ note, statements: statementsOf(note.content), tags: new Set(note.tags), isKept: false }))
    .sort((a, b) => b.statements.length - a.statements.length || b.note.id - a.note.id);
  const sharing = indexBy(entries, ({ statements }) => new Set(statements));
  return entries.flatMap((entry) => {
    const { note } = entry;
    const host = sharing(entry)[0]?.find(
      (other) =>
        other.isKept &&
        isLesson(other.note) === isLesson(note) &&
        saysAllOf(other.note, note) &&
        new Set([...other.tags, ...note.tags]).size <= MOST_TAGS,
    );
    entry.isKept = !host;
    for (const tag of note.tags) host?.tags.add(tag);
    return host ? [{ memory: note, into: host.note }] : [];
  });
}

/** Pairs of memories on the same subject, each pair once and the older first. */
export function findKin<T extends Note>(notes: readonly T[]): [T, T][] {
  const entries = notes.map((note) => ({ note, topics: topicsOf(note.content) }));
  const sharing = indexBy(entries, ({ topics }) => topics);
  return entries.flatMap((entry) => {
    const rarest = sharing(entry).filter(({ length }) => length > 1 && length <= TOO_COMMON);
    return [...new Set(rarest.slice(0, 3).flat())]
      .filter(({ note }) => note.id < entry.note.id)
      .map(({ note, topics }) => ({ note, score: likeness(entry.topics, topics) }))
      .filter(({ score }) => score >= LINKED_LIKENESS)
      .sort((a, b) => b.score - a.score)
      .slice(0, LINKS_EACH)
      .map(({ note }): [T, T] => [note, entry.note]);
  });
}
