import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { toSettingKey } from "../../runtime/settings/table.js";
import { changeSetting, changeShape, keyInput, showScope } from "./shape.js";

export const command = defineCommand({
  details: "It removes the global value unless you give --overlay.",
  needs: "configure",
  input: z.object({ key: keyInput }),
  positional: ["key"],
  output: changeShape,
  run: async ({ key }, context) => done(await changeSetting(context, toSettingKey(key), undefined)),
  render: (change) => `Unset ${change.key} ${showScope(change)}.`,
});
