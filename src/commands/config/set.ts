import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { parseSetting } from "../../runtime/settings/parse.js";
import { toSettingKey } from "../../runtime/settings/table.js";
import { changeSetting, changeShape, keyInput, showScope, showValue } from "./shape.js";

export const command = defineCommand({
  details: "The change is global unless you give --overlay.",
  needs: "configure",
  input: z.object({ key: keyInput, value: z.string().describe("JSON or a bare word") }),
  positional: ["key", "value"],
  output: changeShape,
  async run(input, context) {
    const key = toSettingKey(input.key);
    return done(await changeSetting(context, key, parseSetting(key, input.value)));
  },
  render: (change) => `Set ${change.key} to ${showValue(change.value)} ${showScope(change)}.`,
});
