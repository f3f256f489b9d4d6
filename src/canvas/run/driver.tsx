// What `tgp run` is doing.
import type { ComponentChildren } from "preact";
import type { LocalActivity } from "../../server/views/snapshot.ts";
import { TASK_APPEARANCES } from "../parts/appearance.ts";
import { Dot } from "../parts/icon.tsx";
import { Since, spent } from "../parts/time.tsx";
import { Output } from "./log.tsx";

export function Driver({ driver }: { driver: NonNullable<LocalActivity["driver"]> }): ComponentChildren {
  const { agent, task, phase, since, gate, lines, usage, stopped } = driver;
  if (phase === "waiting") return null;
  const appearance = phase === "stopped" ? TASK_APPEARANCES.stopped : TASK_APPEARANCES.in_progress;
  const heading = {
    agent: `${agent} is working on ${task}`,
    gates: `Checking ${gate ?? task}`,
    queued: "Waiting for its turn at the gates",
    retrying: `${agent} met a fault, and will be tried again`,
    stopped: "The driver has stopped",
  }[phase];
  return (
    <section class={`driver ${appearance.tone}`} aria-label="Agent activity" aria-live="off">
      <p>
        <Dot appearance={appearance} />
        <strong>{heading}</strong>
        <span class="muted facts">
          {!stopped && <Since time={new Date(since).toISOString()} />}
          <span>In all {spent(usage)}</span>
        </span>
      </p>
      {stopped && <p>{`${stopped.message} ${stopped.hint}`}</p>}
      {lines.length > 0 && <Output text={lines.join("\n")} follows />}
    </section>
  );
}
