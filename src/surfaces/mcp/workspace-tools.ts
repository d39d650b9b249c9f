import type { Tool } from "@modelcontextprotocol/server";
import type { LentTools } from "../../workflows/agent/lend-tools.js";
import { reply, type Toolset } from "./toolset.js";

/** The built-in agent's tools, which answer in the words that it would get. */
export const workspaceTools = (lent: LentTools): Toolset => ({
  list: async () =>
    lent.tools.map(({ name, description, schema, effect }) => {
      const onlyReads = effect === "read" || effect === "inspect";
      return {
        name,
        description,
        inputSchema: schema as Tool["inputSchema"],
        annotations: {
          readOnlyHint: onlyReads,
          destructiveHint: !onlyReads,
          idempotentHint: onlyReads || name === "workspace_write_file",
        },
      };
    }),

  async call(name, input, signal) {
    const result = await lent.call(name, input, signal);
    // A call that waits has not been made, and a client must not take it for one that has.
    return "waiting" in result ? reply(true, JSON.stringify(result)) : reply(result.failed, result.output);
  },
});
