import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { toSettingKey } from "../../runtime/settings/table.js";
import { keyInput, settingShape, settingsHere, showValue } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({ key: keyInput }),
  positional: ["key"],
  output: settingShape,
  async run(input, context) {
    const key = toSettingKey(input.key);
    const { value, source = "default" } = (await settingsHere(context)).find((setting) => setting.key === key) ?? {};
    return done({ key, value, source });
  },
  render: ({ value }) => showValue(value),
});
