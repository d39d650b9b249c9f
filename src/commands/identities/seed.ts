import * as z from "zod";
import { badUsage, done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { addIdentity, type Identity } from "../../store/identities.js";
import { forgesHere } from "../../workflows/pulls/forges-here.js";
import { identitiesShape, renderIdentities } from "./shape.js";

export const command = defineCommand({
  details: "It asks each forge of the current overlay who you are.",
  needs: "configure",
  input: z.object({}),
  output: identitiesShape,
  async run(_input, context) {
    const found = new Map<string, Identity>();
    for (const { host, repo } of await forgesHere(context)) {
      const login = await (await repo.hostedForge())?.whoami();
      if (login) found.set(`${login} ${host}`, { login, host });
    }
    if (found.size === 0)
      throw badUsage(
        "no_forge",
        "There is no forge here to ask.",
        "Run this in a clone of a hosted repository, or add --overlay NAME.",
      );
    return done(
      await context.store.write((tx) => Promise.all([...found.values()].map((identity) => addIdentity(tx, identity)))),
    );
  },
  render: renderIdentities("Trusting"),
});
