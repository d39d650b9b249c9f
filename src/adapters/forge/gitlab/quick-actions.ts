// GitLab runs a line such as "/merge" as a command, in notes and descriptions alike. A backslash before the slash stops
// that, and Markdown does not show it. Code blocks get one too, rather than rely on agreeing where a block ends.

/** A line that GitLab could take for a command, or one that already looks escaped. A path is neither. */
const commandLike = /^([ \t]*)(\\*\/[\p{L}\d_]+)(?![\p{L}\d_/])/gmu;

/** GitLab deletes carriage returns before it looks for commands, so they must not hide one from us. */
export const escapeCommands = (text: string): string => text.replaceAll("\r", "").replace(commandLike, "$1\\$2");

/** Undoes `escapeCommands`, so that text reads back as it was given. */
export const unescapeCommands = (text: string): string =>
  text.replace(commandLike, (_line, indent: string, command: string) => indent + command.replace(/^\\/, ""));
