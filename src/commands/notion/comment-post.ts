import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { pageInput } from "./shape.js";
import { bodyInput, bodyOf } from "../body.js";
import { occasionInput, write, writing } from "./writing.js";

export const command = defineCommand({
  ...writing,
  details:
    "A page gets one comment for each marker, even after that has been resolved. Without a marker, the text is its own.",
  input: z.object({
    page: pageInput,
    ...bodyInput,
    marker: z
      .string()
      .regex(/^[a-z\d]+([._:/-][a-z\d]+)*$/i, "use letters and digits, joined by . _ : / or -")
      .optional()
      .describe("Names the comment whatever its words, and is shown at its end"),
    occasion: occasionInput,
  }),
  positional: ["page"],
  run: ({ page, marker, occasion, ...body }, context) =>
    write(context, { kind: "comment", page, marker, occasion, text: bodyOf(body, context) }),
});
