import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";

export const command = defineCommand({
  details: "It speaks MCP on stdin and stdout until stdin closes. The caller is an agent, and can approve nothing.",
  needs: "read",
  input: z.object({}),
  output: z.object({}),

  async run(_input, context) {
    await context.surfaces.mcp(context);
    return done({});
  },

  render: () => "",
});
