import * as z from "zod";
import { setting } from "./setting.js";

/** A token is never sent in the clear, except to this machine. */
const apiUrl = z
  .url()
  .regex(/^(https:\/\/[^/@]+|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(\/[^?#]*)?$/, "use an https address");

export const slackSettings = {
  slack_enabled: setting(() => z.boolean(), false, "The worker uses Slack. t3 slack setup turns it on.", [false]),
  slack_api_url: setting(
    () => apiUrl,
    "https://slack.com/api/",
    "The only address that Slack's tokens are sent to.",
    [],
  ),
  slack_digest_hours: setting(() => z.number().positive(), 24, "The time between two digests in Slack.", []),
};
