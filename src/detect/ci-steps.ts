// The commands that a project's CI runs, as far as they make sense outside it.
import { parse } from "yaml";
import * as z from "zod/mini";
import type { Candidate } from "./found.ts";
import type { ProjectFiles } from "./project-files.ts";

const FOLDER = ".github/workflows";
// A variable has no value here, and what follows a pipe or a semicolon may be anything.
const PLAIN = /^[\w @+=:,./*'"-]+$/;

const place = z.object({ "working-directory": z.optional(z.string()) });
const defaults = z.optional(z.object({ run: z.optional(place) }));
const step = z.catch(z.extend(place, { run: z.optional(z.string()) }), {});
const job = z.catch(z.object({ defaults, steps: z.array(step) }), { steps: [] });
const workflow = z.object({ defaults, jobs: z.record(z.string(), job) });

/** The lines that match `pattern`, of the steps that run at the repository's root. */
export function ciSteps(files: ProjectFiles, pattern: RegExp): Candidate[] {
  return files.names(/\.ya?ml$/, FOLDER).flatMap((name) => {
    const from = `${FOLDER}/${name}`;
    return linesOf(files.text(from))
      .filter((run) => PLAIN.test(run) && pattern.test(run))
      .map((run) => ({ run, from }));
  });
}

function linesOf(text: string): string[] {
  try {
    const file = workflow.parse(parse(text, { logLevel: "error" }));
    return Object.values(file.jobs).flatMap((job) =>
      job.steps.flatMap(({ run = "", ...step }) => {
        const folder = [step, job.defaults?.run, file.defaults?.run].find((at) => at?.["working-directory"]);
        if (!/^\.?\/?$/.test(folder?.["working-directory"] ?? "") || /\b(cd|pushd) /.test(run)) return [];
        return run
          .replace(/\s*\\\n\s*/g, " ")
          .split("\n")
          .map((line) => line.trim());
      }),
    );
  } catch {
    return [];
  }
}
