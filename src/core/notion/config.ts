import * as z from "zod";
import { parseNotionId } from "./address.js";

const id = z
  .string()
  .refine(parseNotionId, "use a Notion URL or id")
  .transform((typed) => parseNotionId(typed) ?? "");

/** An overlay's `notion`, apart from its token. */
export const notionKeys = {
  trusted_users: z.array(id).default([]),
  bridge: z
    .strictObject({
      database: id,
      source: z.string().optional(),
      filter: z.record(z.string(), z.unknown()).optional(),
      repo: z.string().optional(),
    })
    .optional(),
};
