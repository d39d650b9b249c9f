import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

// conda-forge has no espeak-ng, so this needs Debian's: apt-get install espeak-ng.
test.runIf(process.platform === "linux")("espeak-ng makes sound, and having no device is a failure", async () => {
  const world = await createWorld({ overlay: false, env: { T3_SPEAK: "true" } });
  const sound = join(world.dir, "sound.raw");
  const useDevice = (device) => writeFiles(world.home, { ".asoundrc": `pcm.!default { ${device} }\n` });
  const env = { PULSE_SERVER: `unix:${world.dir}/none` };

  useDevice(`type file slave.pcm null file "|cat >> ${sound}"`);
  expect(await world.json(["speak", "Ticket one has merged"], 0, { env })).toEqual({ spoken: true });
  expect(readFileSync(sound).filter(Boolean).length).toBeGreaterThan(20_000);

  useDevice("type hw card 31");
  expect(await world.codes("speak Hello", 1, { env })).toEqual(["no_voice"]);
});
