import { badUsage, refused } from "../../core/problems.js";
import { escapeText, readsAs, withMonospaceTables, withoutPings } from "../../core/slack-text.js";
import { type SlackAddress, slackUrl, tsAt } from "../../core/slack-urls.js";
import { inert } from "../../core/text.js";
import { CLOCK_SKEW_MS } from "../../core/time.js";
import type { Context } from "../../runtime/context.js";
import { claimsAt } from "../../store/claims.js";
import { listAccounts } from "../../store/slack.js";
import type { Located } from "../posts/destinations.js";
import { currentPlace } from "../projects/overlays.js";
import { asMember, missingToken, requireAccount } from "./accounts.js";

export const SLACK_MESSAGE = "slack_message";

/** Slack may split a longer message in two, and then no one message would be what was approved. */
const MAX_CHARACTERS = 4000;

function prepare(text: string): string {
  const prepared = withoutPings(inert(text.replace(/\r\n?/g, "\n"))).trim();
  if (escapeText(withMonospaceTables(prepared)).length <= MAX_CHARACTERS) return prepared;
  throw badUsage(
    "post_too_long",
    `The text is over the ${MAX_CHARACTERS} characters that Slack takes.`,
    "Shorten it, or post it in parts.",
  );
}

/** A channel or thread of the current overlay's workspace. No token is needed until something is sent or read. */
export async function locateInSlack(context: Context, address: SlackAddress): Promise<Located> {
  const overlay = (await currentPlace(context))?.overlay;
  const account = await requireAccount(context, overlay);
  if (address.workspace !== account.workspace && address.workspace !== account.team)
    throw badUsage(
      "bad_destination",
      `That link is not in ${account.workspace}, which is the Slack of ${overlay?.name ?? "your environment"}.`,
      "Choose the overlay that it belongs to with --overlay NAME.",
    );
  // Whatever bears the user's name there is taken as their word, so t3 never puts it there.
  if ((await listAccounts(context.store)).some(({ dm }) => dm === address.channel))
    throw refused("not_permitted", "t3 never posts in your name in its own DM with you.", "Write there yourself.");
  if (!account.has_user_token) throw missingToken(account.scope, "user_token");

  const url = slackUrl(account.workspace, address);
  const slack = asMember(context, account);
  return {
    project: overlay && { overlay },
    destination: {
      kind: SLACK_MESSAGE,
      url,
      description: `a Slack ${address.thread ? "reply to" : "message in"} ${url}`,
      prepare,
      holds: readsAs,
      send: async (text) => (await (await slack()).send(address, { text, formatted: true })).ts,
      // Slack keeps no mark on a user's message, so it is known by its words.
      async find(text, since) {
        const claimed = (await claimsAt(context.store, url, SLACK_MESSAGE)).map(({ ref }) => ref);
        const found = (await (await slack()).read(address, tsAt(since - CLOCK_SKEW_MS))).findLast(
          (message) => message.user === account.member && !claimed.includes(message.ts) && readsAs(message.text, text),
        );
        return found && { ref: found.ts, text: found.text };
      },
      async read(ref) {
        // A message outside any thread is read as the parent of its own, which takes one request however old it is.
        const messages = await (await slack()).read({ ...address, thread: address.thread ?? ref }, ref);
        return messages.find(({ ts }) => ts === ref)?.text;
      },
    },
  };
}
