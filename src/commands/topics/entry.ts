import type { Command } from "../../runtime/command.js";

export interface Entry {
  summary: string;
  /** Loaded on use, so that help and every other command start quickly. */
  load(this: void): Promise<Command>;
}

export const entry = (summary: string, module: () => Promise<{ command: Command }>): Entry => ({
  summary,
  load: async () => (await module()).command,
});
