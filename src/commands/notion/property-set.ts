import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { pageInput, propertyInput } from "./shape.js";
import { write, writing } from "./writing.js";

export const command = defineCommand({
  ...writing,
  details: "It waits for your approval, which holds only while the property has the value that you were shown.",
  input: z.object({
    page: pageInput,
    name: propertyInput,
    value: z.string().describe('The value, with commas in a list. "" clears it'),
  }),
  positional: ["page", "name", "value"],
  run: ({ page, name, value }, context) => write(context, { kind: "property", page, name, text: value }),
});
