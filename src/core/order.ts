import { badUsage } from "./problems.js";
import { suggest } from "./suggest.js";

/** Sorts items so that each follows those named in its `after`. `where` names the list in an error. */
export function inDependencyOrder<T extends { name: string; after: readonly string[] }>(
  items: readonly T[],
  where: string,
): T[] {
  const names = items.map(({ name }) => name);
  const mistake = (message: string, next: string) => badUsage("bad_overlay", `${where}: ${message}.`, next);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw mistake(`two are named ${repeated}`, "Give each a name of its own.");

  const sorted = new Set<T>();
  const visit = (item: T, trail: string[]) => {
    if (sorted.has(item)) return;
    const path = [...trail, item.name];
    if (trail.includes(item.name)) throw mistake(`"after" goes in a circle (${path.join(" → ")})`, "Remove one link.");
    for (const name of item.after) {
      const earlier = items[names.indexOf(name)];
      if (earlier) visit(earlier, path);
      else
        throw mistake(
          `${item.name} comes after the unknown ${name}`,
          suggest(name, names, `Use one of: ${names.join(", ")}.`),
        );
    }
    sorted.add(item);
  };
  for (const item of items) visit(item, []);
  return [...sorted];
}
