import type { Page, Property, PropertyValue } from "../ports/notion.js";
import { badUsage } from "../problems.js";
import { suggest } from "../suggest.js";
import { clip } from "../text.js";
import { parseNotionId } from "./address.js";
import { MAX_CHARACTERS, MAX_ITEMS, withinLimits } from "./spans.js";

export function chooseProperty({ properties, url }: Page, name: string): Property {
  const alike = properties.filter((property) => property.name.toLowerCase() === name.toLowerCase());
  const found = alike.length === 1 ? alike[0] : alike.find((property) => property.name === name);
  if (found) return found;
  const names = properties.map((property) => property.name);
  throw badUsage(
    "notion_no_property",
    `${url} has no property ${name}.`,
    suggest(name, names, `It has: ${names.join(", ")}.`),
  );
}

/** A value as a person types it. */
export const showValue = (value: PropertyValue): string =>
  Array.isArray(value) ? value.map(showValue).join(", ") : String(value ?? "");

/** Notion gives a time back in a spelling of its own, so times are compared in UTC. */
export const tidyDate = (date: string): string =>
  /T.*(Z|[+-]\d\d:\d\d)$/.test(date) ? new Date(date).toISOString() : date;

function isDate(text: string): boolean {
  const day = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/.exec(text)?.[1];
  // A day that does not exist would roll over into the next month.
  return Boolean(day && !Number.isNaN(Date.parse(text)) && new Date(day).toISOString().startsWith(day));
}

const listOf = (text: string) => [...new Set(text.split(",").map((item) => item.trim()))].filter(Boolean);

/** Each gives undefined for text that is not what it `takes`. */
type Reader = [takes: string, read: (text: string) => PropertyValue | undefined];

const words: Reader = [
  "text",
  (text) =>
    withinLimits([{ text }])
      .map((span) => span.text)
      .join(""),
];
const line = (most: number): Reader => [
  `one line of at most ${most} characters`,
  (text) => (text.includes("\n") || text.length > most ? undefined : text || null),
];
const option: Reader = ["one name, with no comma", (text) => (/[\n,]/.test(text) ? undefined : text || null)];
const list = (what: string, read: (item: string) => string | undefined): Reader => [
  `at most ${MAX_ITEMS} ${what} with commas between them`,
  (text) => {
    const found = listOf(text).map(read);
    return found.length <= MAX_ITEMS && found.every((item) => item !== undefined) ? found : undefined;
  },
];

const readers: Record<string, Reader> = {
  title: words,
  rich_text: words,
  select: option,
  status: line(MAX_CHARACTERS),
  url: line(MAX_CHARACTERS),
  email: line(200),
  phone_number: line(200),
  people: list("ids", parseNotionId),
  relation: list("ids", parseNotionId),
  multi_select: list("names", (name) => name),
  number: ["a number", (text) => (text ? (Number.isFinite(Number(text)) ? Number(text) : undefined) : null)],
  checkbox: [
    "true or false",
    (text) => (/^(true|yes)$/i.test(text) ? true : /^(false|no|)$/i.test(text) ? false : undefined),
  ],
  date: [
    "2027-01-31, 2027-01-31T09:00Z, or two of those with a slash between them",
    (text) => {
      const dates = text.split("/");
      return text ? (dates.length <= 2 && dates.every(isDate) ? dates.map(tidyDate).join("/") : undefined) : null;
    },
  ],
};

/** Empty text clears the property. */
export function parseValue({ name, type }: Property, text: string): PropertyValue {
  const [takes, read] = readers[type] ?? [];
  if (!read)
    throw badUsage("notion_read_only", `t3 cannot set ${name}, whose type is ${type}.`, "Change it in Notion.");
  const value = read(text.trim());
  if (value !== undefined) return value;
  throw badUsage("notion_bad_value", `${name} cannot be ${clip(text, 200)}.`, `Give ${takes}.`);
}
