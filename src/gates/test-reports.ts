// The `junit` gate's work: run the tests, and judge the reports that they wrote.
import type { Check } from "../run/events.ts";
import { counted, printable, shortened } from "../run/text.ts";
import { findReports, parseJunit, type TestCase } from "../system/junit-xml.ts";
import { type Command, runCommand } from "./commands.ts";
import { encodingRemark, type GateFile, locate, readText } from "./files.ts";
import { type Evidence, failed, type GateContext, passed, Unverified } from "./gate.ts";
import { type Numeric, numberOf } from "./keys.ts";

type Keys = Command & { path: string; min_tests?: Numeric; max_skipped?: Numeric };

export async function checkTests(keys: Keys, context: GateContext): Promise<Evidence> {
  const before = await findReports(keys.path, context.workdir);
  const ran = await runCommand(keys, context);
  const after = await findReports(keys.path, context.workdir);
  const fresh = [...after].filter(([path, stamp]) => before.get(path) !== stamp);
  const failure = (checks: Check[], ...said: (string | undefined)[]): Evidence => ({
    checks: [...ran.checks, ...checks],
    output: said.filter(Boolean).join("\n\n") || undefined,
  });
  if (fresh.length === 0) {
    const note = after.size > 0 ? "is left from before: the command did not write it" : "the command wrote none";
    return failure([failed("report", note)], ran.output);
  }
  try {
    const files = fresh.map(([path]) => locate(context.workdir, path));
    const tests = files.flatMap(testsIn);
    const count = tests.filter(({ outcome }) => outcome === "passed").length;
    const broken = tests.filter(({ outcome }) => outcome === "failed");
    const checks = [...broken.map(({ name }) => failed(name, "failed")), ...tally(tests, count, keys, context)];
    if ([...ran.checks, ...checks].every(({ ok }) => ok)) return { checks: [...ran.checks, ...checks], count };
    return failure(checks, explain(broken) || ran.output);
  } catch (error) {
    if (!(error instanceof Unverified)) throw error;
    return failure(error.evidence.checks, error.evidence.output, ran.output);
  }
}

function testsIn(file: GateFile): TestCase[] {
  const content = readText(file);
  const tests = parseJunit(file.item, content);
  if (Array.isArray(tests)) return tests;
  const { fault, detail } = tests;
  throw new Unverified(file.item, fault + (detail ? encodingRemark(content) : ""), detail && `${file.item}: ${detail}`);
}

function tally(tests: TestCase[], count: number, keys: Keys, { earlierCount = 0 }: GateContext): Check[] {
  const skipped = tests.filter(({ outcome }) => outcome === "skipped").length;
  const least = numberOf(keys.min_tests, 1);
  const most = numberOf(keys.max_skipped, skipped);
  const found = `${counted(count, "test")} passed`;
  const checks = [count >= least ? passed("tests", found) : failed("tests", `${found}, expected at least ${least}`)];
  if (count < earlierCount) checks.push(failed("tests", `${found}, but ${earlierCount} did earlier in this run`));
  if (skipped > most) checks.push(failed("skipped", `${counted(skipped, "test")}, at most ${most} allowed`));
  else if (skipped > 0) checks.push(passed("skipped", counted(skipped, "test")));
  return checks;
}

function explain(broken: TestCase[]): string {
  const shown = broken.slice(0, 5);
  return shown
    .filter(({ reason }) => reason)
    .map(({ name, reason }) => printable(shortened(`${name}\n${reason}`, 4000 / shown.length)))
    .join("\n\n");
}
