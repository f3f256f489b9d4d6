// What `tgp run` is doing.
import type { ComponentChildren } from "preact";
import type { LocalActivity } from "../../server/views/snapshot.ts";
import { useNow } from "../data/loading.ts";
import { TASK_APPEARANCES } from "../parts/appearance.ts";
import { Dot } from "../parts/icon.tsx";
import { duration, spent } from "../parts/time.tsx";
import { Output } from "./log.tsx";

export function Driver({ driver }: { driver: NonNullable<LocalActivity["driver"]> }): ComponentChildren {
  const { agent, task, phase, since, gate, lines, usage, retry } = driver;
  const now = useNow(1000);
  const output = lines.length > 0 && <Output text={lines.join("\n")} follows />;
  if (phase === "waiting") return null;
  // The banner above says why.
  if (phase === "stopped") return output;
  const heading = {
    agent: `${agent} is working on ${task}`,
    gates: (gate ?? task) ? `Checking ${gate ?? task}` : "Starting",
    queued: "Waiting for another run's gates to finish",
    retrying: `${agent} failed, and will be tried again${retry ? ` in ${duration(retry.at - now)}` : ""}`,
  }[phase];
  // The time of a turn is added to the usage only when the turn ends.
  const inAll = { ...usage, ms: usage.ms + (phase === "agent" ? Math.max(0, now - since) : 0) };
  return (
    <section class="driver running" aria-label="Agent activity" aria-live="off">
      <p>
        <Dot appearance={TASK_APPEARANCES.in_progress} />
        <strong>{heading}</strong>
        <span class="muted facts">
          <span>{duration(now - since)}</span>
          <span>In all {spent(inAll)}</span>
        </span>
      </p>
      {phase === "retrying" && retry && <p class="prose">{retry.cause}</p>}
      {output}
    </section>
  );
}
