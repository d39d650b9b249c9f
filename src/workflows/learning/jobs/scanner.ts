import type { Scanner } from "../../worker/scanners/scanner.js";
import { eachOverlay } from "../overlays.js";

/** Starts the jobs that are on and due. What one will read is fetched here, so that a job with nothing to read costs nothing. */
export const jobScanner: Scanner = (scan) =>
  eachOverlay(scan, async (overlay, settings) => {
    const { context, open, part } = scan;
    for (const name of settings.scheduled_jobs) {
      const { jobNamed, reposOfJob, standingOf } = await import("./schedule.js");
      await part(`${overlay}, ${name}`, async () => {
        const project = await open(overlay);
        const job = jobNamed(project.overlay, name);
        for (const repo of reposOfJob(project, job)) {
          await part(`${overlay}/${repo.name}, ${name}`, async () => {
            if ((await standingOf(context, job, repo)).isDue)
              await (await import("./start.js")).startJob(context, settings, job, repo);
            return [];
          });
        }
        return [];
      });
    }
  });
