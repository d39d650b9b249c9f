import { parseValue, showValue } from "../../core/notion/properties.js";
import type { Notion, Page, Property } from "../../core/ports/notion.js";
import { inert } from "../../core/text.js";
import { type Draft, keepPlan } from "../../store/notion-plans.js";
import type { Destination } from "../posts/publish.js";
import type { Connection } from "./connect.js";
import { changedMeanwhile } from "./overwrite.js";

/** By its id, which outlasts a change of name. Undefined if the property has gone. */
export async function readPropertyById(notion: Notion, page: Page, id: string): Promise<string | undefined> {
  const property = page.properties.find((candidate) => candidate.id === id);
  return property && showValue(await notion.readProperty(page.id, property));
}

export function propertyAt({ context, notion }: Connection, page: Page, property: Property, draft: Draft): Destination {
  const ref = property.id;
  const read = async () => readPropertyById(notion, await notion.readPage(page.id), ref);
  return {
    kind: "notion_property",
    url: page.url,
    description: draft.description,
    unsigned: true,
    prepare: (words) => showValue(parseValue(property, inert(words))),
    holds: (held, text) => held === text,
    read,
    find: async (text) => ((await read()) === text ? { ref, text } : undefined),

    async send(text, key) {
      const plan = await keepPlan(context.store, key, draft);
      if ((await read()) !== plan.found[ref]) throw await changedMeanwhile(context, plan);
      await notion.setProperty(page.id, property, parseValue(property, text));
      return ref;
    },
  };
}
