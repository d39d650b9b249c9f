import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { choicesOf } from "../../runtime/settings/parse.js";
import { settingTable } from "../../runtime/settings/table.js";
import { settingShape, settingsHere, showValue } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({}),
  output: z.array(settingShape.extend({ about: z.string(), choices: z.array(z.string()) })),
  run: async (_input, context) =>
    done(
      (await settingsHere(context)).map((setting) => ({
        ...setting,
        about: settingTable[setting.key].about,
        choices: choicesOf(setting.key),
      })),
    ),
  render: (settings, { table, faint }) =>
    table(
      settings.map(({ key, value, source, about }) => [key, showValue(value), source, faint(about)]),
      ["key", "value", "from", "about"],
    ),
});
