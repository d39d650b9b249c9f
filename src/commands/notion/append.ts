import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { pageInput } from "./shape.js";
import { bodyInput, bodyOf } from "../body.js";
import { occasionInput, write, writing } from "./writing.js";

export const command = defineCommand({
  ...writing,
  details:
    "It waits for your approval, as t3 post does. The same text is added to one page once, however often you run it.",
  input: z.object({ page: pageInput, ...bodyInput, occasion: occasionInput }),
  positional: ["page"],
  run: ({ page, occasion, ...body }, context) =>
    write(context, { kind: "append", page, occasion, text: bodyOf(body, context) }),
});
