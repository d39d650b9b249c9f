import type { HostedForge, Target } from "../../core/ports/forge.js";
import { failed } from "../../core/problems.js";
import { oneLine } from "../../core/text.js";
import { hasName } from "./rows.js";

interface LabelCalls<Label> {
  read(this: void, target: Target): Promise<Label[]>;
  add(this: void, target: Target, names: string[]): Promise<unknown>;
  remove(this: void, target: Target, label: Label): Promise<unknown>;
}

const notChanged = (verb: string, names: string[], { kind, number }: Target) =>
  failed(
    "label_not_changed",
    `The forge did not ${verb} ${names.map((name) => `"${oneLine(name)}"`).join(", ")} on ${kind} ${number}.`,
    "Check that the repository has the label, and that the token's account may change labels.",
  );

/** Forges answer "OK" to a change of labels that they ignore, so each one is read back. */
export function labelMethods<Label extends { name: string }>(
  calls: LabelCalls<Label>,
): Pick<HostedForge, "addLabels" | "removeLabel"> {
  const namesOn = async (target: Target) => (await calls.read(target)).map(({ name }) => name);
  return {
    async addLabels(target, names) {
      if (names.length === 0) return;
      await calls.add(target, names);
      const present = await namesOn(target);
      const dropped = names.filter((name) => !hasName(present, name));
      if (dropped.length > 0) throw notChanged("add", dropped, target);
    },

    async removeLabel(target, name) {
      const labels = await calls.read(target);
      const label = labels.find((each) => each.name === name) ?? labels.find((each) => hasName([each.name], name));
      if (!label) return;
      await calls.remove(target, label);
      if ((await namesOn(target)).includes(label.name)) throw notChanged("remove", [name], target);
    },
  };
}
