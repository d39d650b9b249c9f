import * as z from "zod";

export const postures = ["reachable", "unattended", "holiday"] as const;

export type Posture = (typeof postures)[number];

export interface Conduct {
  /** Ask at the terminal, and remind. Otherwise a question is only stored, and the work goes on without it. */
  asksNow: boolean;
  /** Send questions, approvals and digests to the user's phone. */
  sendsMessages: boolean;
  /** Run the loops that take on new work. */
  takesNewWork: boolean;
}

export const conductOf: Record<Posture, Conduct> = {
  reachable: { asksNow: true, sendsMessages: true, takesNewWork: true },
  unattended: { asksNow: false, sendsMessages: true, takesNewWork: true },
  holiday: { asksNow: false, sendsMessages: false, takesNewWork: false },
};

const days = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const day = `(${days.join("|")})`;
const clock = z.string().regex(/^(([01]?\d|2[0-3]):[0-5]\d|24:00)$/, "use a time such as 09:00");

/** The first span that holds a moment decides. One that ends before it starts runs past midnight. */
export const scheduleSchema = z.array(
  z.strictObject({
    days: z
      .string()
      .toLowerCase()
      .regex(new RegExp(`^${day}(-${day})?(, ?${day}(-${day})?)*$`), "use days such as mon-fri or sat,sun")
      .default("mon-sun"),
    from: clock.default("00:00"),
    to: clock.default("24:00"),
    posture: z.enum(postures),
  }),
);

type Span = z.output<typeof scheduleSchema>[number];

export function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

const minutesOf = (time: string) => Number.parseInt(time) * 60 + Number(time.slice(-2));

const coversDay = (span: Span, weekday: number) =>
  span.days.split(",").some((range) => {
    const [first = 0, last = first] = range.split("-").map((name) => days.indexOf(name.trim()));
    return (weekday - first + 7) % 7 <= (last - first + 7) % 7;
  });

/** What a weekly schedule says of a moment, by the clock on the wall in a time zone. Undefined if it says nothing. */
export function scheduledPosture(
  schedule: readonly Span[],
  now: number,
  timeZone: string | undefined,
): Posture | undefined {
  if (schedule.length === 0) return undefined;
  const format = new Intl.DateTimeFormat("en-GB", {
    timeZone,
    weekday: "short",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  });
  const [name = "", time = ""] = format
    .format(now)
    .toLowerCase()
    .split(/[\s,]+/);
  const [weekday, minute] = [days.indexOf(name), minutesOf(time)];
  return schedule.find((span) => {
    const [from, to] = [minutesOf(span.from), minutesOf(span.to)];
    if (from < to) return coversDay(span, weekday) && minute >= from && minute < to;
    return (coversDay(span, weekday) && minute >= from) || (coversDay(span, (weekday + 6) % 7) && minute < to);
  })?.posture;
}
