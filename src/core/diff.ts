function readFile(text: string) {
  const [names = "", ...lines] = text.replace(/\n$/, "").split("\n");
  const start = lines.findIndex((line) => line.startsWith("@@"));
  const [header, hunks] = start < 0 ? [lines, []] : [lines.slice(0, start), lines.slice(start)];
  const total = (sign: string) => hunks.filter((line) => line.startsWith(sign)).length;
  return {
    // A rename or a quoted name is shown as git wrote it.
    name: /^a\/(.+) b\/\1$/.exec(names)?.[1] ?? names,
    lines: [...header.filter((line) => !/^(index|---|\+\+\+) /.test(line)), ...hunks],
    added: total("+"),
    removed: total("-"),
  };
}

/** A diff from git, file by file. */
export const filesOfDiff = (diff: string) => `\n${diff}`.split("\ndiff --git ").slice(1).map(readFile);

export const totalLines = (files: ReturnType<typeof filesOfDiff>, key: "added" | "removed"): number =>
  files.reduce((total, file) => total + file[key], 0);
