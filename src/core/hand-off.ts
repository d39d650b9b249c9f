const [OPENING, CLOSING] = ["<!-- t3 fast-push -->", "<!-- /t3 fast-push -->"];
const section = new RegExp(`${OPENING}[^]*?${CLOSING}`);

const NOTICE = "**Work in progress.** This was pushed with `t3 fast-push`, without tests or a review.";

/** Puts a hand-off's note into a description, in place of an earlier one. What people wrote around it stays. */
export function withHandOff(body: string, remaining: string | undefined): string {
  const left = remaining && `**Remaining**\n\n${remaining.replaceAll("<!--", "&lt;!--")}`;
  const note = [OPENING, NOTICE, left, CLOSING].filter(Boolean).join("\n\n");
  if (!section.test(body)) return `${body}\n\n${note}`.trim();
  return remaining === undefined ? body : body.replace(section, () => note);
}

export const withoutHandOff = (body: string): string => (section.test(body) ? body.replace(section, "").trim() : body);
