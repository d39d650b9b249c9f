import * as z from "zod";
import type { Slack, SlackMessage, SlackOptions } from "../../core/ports/slack.js";
import { decodeText, escapeText, tableBlocks, withMonospaceTables, withoutPings } from "../../core/slack-text.js";
import { parseSlackUrl } from "../../core/slack-urls.js";
import { createCaller } from "./client.js";

const PAGE = 500;
const maybe = z.string().nullish();

const messageShape = z.object({
  ts: z.string(),
  thread_ts: maybe,
  subtype: maybe,
  user: maybe,
  bot_id: maybe,
  app_id: maybe,
  text: maybe,
  reply_count: z.number().optional(),
  latest_reply: maybe,
  reactions: z.array(z.object({ name: z.string(), users: z.array(z.string()) })).default([]),
  metadata: z.object({ event_payload: z.object({ mark: z.unknown().optional() }).optional() }).optional(),
});

const identityShape = z.object({
  url: z.string(),
  team_id: z.string(),
  user_id: z.string(),
  bot_id: maybe,
  response_metadata: z.object({ scopes: z.array(z.string()).optional() }),
});

const pageShape = z.object({ messages: z.array(messageShape), response_metadata: z.object({ next_cursor: maybe }) });
const matchShape = messageShape.extend({ channel: z.object({ id: z.string() }), permalink: z.string() });
const searchShape = z.object({ messages: z.object({ matches: z.array(matchShape) }) });

/** The other subtypes are Slack's own notices, and what it leaves of a deleted message that had replies. */
const isWritten = ({ subtype }: z.output<typeof messageShape>) =>
  !subtype || ["bot_message", "thread_broadcast", "file_share"].includes(subtype);

function toMessage(raw: z.output<typeof messageShape>): SlackMessage {
  const mark = raw.metadata?.event_payload?.mark;
  return {
    ts: raw.ts,
    thread: raw.thread_ts && raw.thread_ts !== raw.ts ? raw.thread_ts : undefined,
    user: raw.user ?? raw.bot_id ?? "",
    isFromApp: Boolean(raw.bot_id ?? raw.app_id),
    text: decodeText(raw.text ?? ""),
    replies: raw.reply_count ? `${raw.reply_count} ${raw.latest_reply ?? ""}` : "",
    thumbs: raw.reactions.filter(({ name }) => /^(\+1|thumbsup)(::|$)/.test(name)).flatMap(({ users }) => users),
    mark: typeof mark === "string" ? mark : undefined,
  };
}

export function createSlack(token: string, signal: AbortSignal, options: SlackOptions): Slack {
  const call = createCaller(token, signal, options);
  return {
    async whoami() {
      const { url, team_id, user_id, bot_id, response_metadata } = identityShape.parse(await call("auth.test"));
      return {
        user: user_id,
        team: team_id,
        workspace: new URL(url).origin,
        isBot: Boolean(bot_id) || token.startsWith("xoxb-"),
        scopes: response_metadata.scopes,
      };
    },

    openDm: async (users) =>
      z.object({ channel: z.object({ id: z.string() }) }).parse(await call("conversations.open", { users })).channel.id,

    async read({ channel, thread }, oldest) {
      const messages = new Map<string, SlackMessage>();
      const input = { channel, ts: thread, oldest, inclusive: true, limit: PAGE, include_all_metadata: true };
      let cursor: string | undefined;
      do {
        const answer = await call(
          `conversations.${thread ? "replies" : "history"}`,
          { ...input, cursor },
          /^thread_not_found$/,
        );
        if (!answer) break;
        const page = pageShape.parse(answer);
        // Each page of a thread begins with its parent, however old.
        for (const raw of page.messages) if (isWritten(raw) && raw.ts >= oldest) messages.set(raw.ts, toMessage(raw));
        cursor = page.response_metadata.next_cursor || undefined;
      } while (cursor);
      return [...messages.values()].sort((one, other) => one.ts.localeCompare(other.ts));
    },

    async send({ channel, thread }, { text: given, formatted, mark }) {
      const text = withoutPings(given);
      const message = {
        channel,
        thread_ts: thread,
        text: escapeText(formatted ? withMonospaceTables(text) : text),
        mrkdwn: formatted,
        unfurl_links: false,
        unfurl_media: false,
        metadata: mark && { event_type: "t3_message", event_payload: { mark } },
      };
      const blocks = formatted && tableBlocks(text);
      const withTable =
        blocks && (await call("chat.postMessage", { ...message, blocks }, /^(invalid_blocks|msg_blocks_too_long)/));
      const answer = withTable || (await call("chat.postMessage", message));
      return toMessage(z.object({ message: messageShape }).parse(answer).message);
    },

    async mentionsOf(user) {
      const answer = await call("search.messages", { query: `<@${user}>`, sort: "timestamp", count: 100 });
      // A match names its thread only in its link.
      return searchShape
        .parse(answer)
        .messages.matches.filter(({ text }) => text?.includes(`<@${user}`))
        .map((match) => ({
          ...toMessage({ ...match, thread_ts: parseSlackUrl(match.permalink)?.thread }),
          channel: match.channel.id,
        }));
    },
  };
}
