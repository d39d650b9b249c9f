import * as z from "zod";
import { isoTime } from "../../core/time.js";
import { type Handover, renderHandover } from "../../workflows/plugin/handovers.js";

export const handoverShape = z.object({
  id: z.int(),
  kind: z.enum(["handover", "compaction", "stranded"]),
  place: z.string().describe("An overlay, or a folder outside any"),
  to: z.string().nullable().describe("The conversation that it is for. Null means the next one in the place"),
  text: z.string(),
  created_at: z.string(),
});

export const describeHandover = (row: Handover): z.output<typeof handoverShape> => ({
  id: row.id,
  kind: row.kind,
  place: row.place,
  to: row.addressee,
  text: renderHandover(row),
  created_at: isoTime(row.created_at),
});
