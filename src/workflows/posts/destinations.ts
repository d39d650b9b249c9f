import { parseNotionUrl } from "../../core/notion/address.js";
import { badUsage } from "../../core/problems.js";
import { withoutCredential } from "../../core/remotes.js";
import { parseSlackUrl } from "../../core/slack-urls.js";
import { clip } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import type { Claim } from "../../store/claims.js";
import type { Destination, Poster } from "./publish.js";

export interface Located {
  destination: Destination;
  project: Poster["project"];
}

/** One outside service, as far as posting goes. */
export interface PostService {
  /** Where a plain post to this URL would go. Undefined if the URL is not this service's. */
  locate(context: Context, url: string): Promise<Located | undefined>;
  /** The kinds of claim that it makes, and what stands under one now. Undefined if that has gone. */
  kinds: readonly string[];
  reread(context: Context, claim: Claim & { ref: string }): Promise<string | undefined>;
}

const forges: PostService = {
  kinds: ["comment", "review", "issue"],
  async locate(context, url) {
    const { confirmPlace, forgeComment, locateOnForge } = await import("./forge-posts.js");
    const found = await locateOnForge(context, url);
    return (
      found && { destination: forgeComment(context.store, await confirmPlace(found.place)), project: found.project }
    );
  },
  async reread(context, { url, kind, ref }) {
    const { locateOnForge, readIssue, readRemark } = await import("./forge-posts.js");
    if (kind === "issue") return readIssue(context, ref);
    const found = await locateOnForge(context, url);
    return found && readRemark(found.place, kind === "review" ? kind : "comment", ref);
  },
};

const notion: PostService = {
  kinds: ["notion_append", "notion_section", "notion_comment", "notion_property", "issue_from_notion"],
  async locate(context, url) {
    const id = parseNotionUrl(url);
    return id ? (await import("../notion/service.js")).locatePage(context, id) : undefined;
  },
  reread: async (context, claim) => (await import("../notion/service.js")).reread(context, claim),
};

const slack: PostService = {
  kinds: ["slack_message"],
  async locate(context, url) {
    const address = parseSlackUrl(url);
    return address && (await import("../inbox/slack-posts.js")).locateInSlack(context, address);
  },
  reread: async (context, { url, ref }) => (await slack.locate(context, url))?.destination.read(ref),
};

/** A new service is one more entry here. Each loads its own code only when it is used. */
export const postServices: readonly PostService[] = [slack, forges, notion];

export async function locateDestination(context: Context, url: string): Promise<Located> {
  for (const service of postServices) {
    const located = await service.locate(context, url);
    if (located) return located;
  }
  throw badUsage(
    "bad_destination",
    `t3 cannot post to ${clip(withoutCredential(url), 200)}.`,
    "Give the URL of an issue, a pull request, a Slack channel or message, or a Notion page.",
  );
}
