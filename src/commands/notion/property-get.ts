import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { connectHere } from "../../workflows/notion/connect.js";
import { chooseProperty, showValue } from "../../core/notion/properties.js";
import { openPage } from "../../workflows/notion/pages.js";
import { pageExits, pageInput, propertyInput } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({ page: pageInput, name: propertyInput }),
  positional: ["page", "name"],
  output: z.object({ name: z.string(), type: z.string(), value: z.unknown(), text: z.string() }),
  exits: pageExits(),
  async run(input, context) {
    const { notion } = await connectHere(context);
    const page = await openPage(notion, input.page);
    const property = chooseProperty(page, input.name);
    const value = await notion.readProperty(page.id, property);
    return done({ name: property.name, type: property.type, value, text: showValue(value) });
  },
  render: ({ text }) => text,
});
