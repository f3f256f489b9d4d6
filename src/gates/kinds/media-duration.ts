import * as z from "zod/mini";
import { systemProgram } from "../../system/programs.ts";
import { locate, regularFile } from "../files.ts";
import { defineGate, failed } from "../gate.ts";
import { inOrder, numberOf, optional, required, seconds, shown, shownRange, text } from "../keys.ts";

// A playlist names other files, and must not lead ffprobe onto the network.
const PROBE = ["-v", "error", "-protocol_whitelist", "file", "-show_entries", "format=duration", "-of", "default=nw=1"];

export const mediaDuration = defineGate({
  name: "media_duration",
  summary: "The audio or video file's duration, as `ffprobe` gives it, is in range.",
  config: () =>
    z
      .strictObject({
        path: required(text(), "The media file."),
        min_s: optional(seconds(), "The shortest duration, in seconds."),
        max_s: optional(seconds(), "The longest duration, in seconds."),
      })
      .check(inOrder("min_s", "max_s")),
  label: ({ path, min_s, max_s }) =>
    `${shown(path)} ${(min_s ?? max_s) === undefined ? "has a duration" : `lasts ${shownRange(min_s, max_s)} s`}`,
  check: async ({ path, min_s, max_s }, { workdir, env, signal }) => {
    const file = locate(workdir, path);
    regularFile(file);
    const { runProcess } = await import("../../system/process.ts");
    let said = "";
    const ending = await runProcess(
      { file: systemProgram("ffprobe"), args: [...PROBE, `file:${file.path}`] },
      { cwd: workdir, env, signal, timeoutMs: 60_000, onOutput: (bytes) => (said = (said + bytes).slice(-2000)) },
    );
    if (ending.how === "unstarted") {
      return { checks: [failed(file.item, "ffprobe was not found: install ffmpeg to use this gate")] };
    }
    const duration = Number(/^duration=([\d.]+)/m.exec(said)?.[1]);
    if (ending.how !== "exited" || ending.code !== 0 || Number.isNaN(duration)) {
      return { checks: [failed(file.item, "ffprobe could not read a duration from it")], output: said.trim() };
    }
    const ok = duration >= numberOf(min_s, 0) && duration <= numberOf(max_s, duration);
    const note = `lasts ${duration} s${ok ? "" : `, expected ${shownRange(min_s, max_s)}`}`;
    return { checks: [{ item: file.item, ok, note }] };
  },
});
