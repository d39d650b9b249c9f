import * as z from "zod";
import { badUsage, done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { idInput } from "../shapes.js";
import { claimShape, describeClaim } from "./shape.js";

export const command = defineCommand({
  details: "It leaves health and the statusline, and stays on record as drift.",
  needs: "decide",
  input: z.object({ id: idInput.describe("The claim's number") }),
  positional: ["id"],
  output: claimShape,
  async run({ id }, { store }) {
    const claim = await store.write(({ db }) =>
      db
        .updateTable("claims")
        .set({ dismissed: 1 })
        .where((eb) => eb.and({ id, state: "drift" }))
        .returningAll()
        .executeTakeFirst(),
    );
    if (claim) return done(describeClaim(claim));
    throw badUsage("no_drift", `There is no claim ${id} that has drifted.`, "t3 claims list --state drift");
  },
  render: ({ id }) => `Noted the drift of claim ${id}.`,
});
