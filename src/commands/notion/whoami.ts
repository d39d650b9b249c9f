import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { connectHere } from "../../workflows/notion/connect.js";
import { exitsWith } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({}),
  output: z.object({ id: z.string(), name: z.string(), workspace: z.string().nullable() }),
  exits: exitsWith(),
  run: async (_input, context) => done(await (await connectHere(context)).notion.whoami()),
  render: ({ id, name, workspace }) => `${name} (${id})${workspace ? `, in ${workspace}` : ""}`,
});
