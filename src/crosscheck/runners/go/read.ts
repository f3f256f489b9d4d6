// Reads the output of `go test -json`.
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { remembered } from "../../../run/maps.ts";
import { readIfThere } from "../../../system/files.ts";
import { jsonIn } from "../../running/lines.ts";
import { MESSAGE_CHARACTERS, type RunnerEvent } from "../runner.ts";

type Outcome = "passed" | "failed" | "skipped";

const OUTCOMES = new Map<unknown, Outcome>([
  ["pass", "passed"],
  ["fail", "failed"],
  ["skip", "skipped"],
]);
const CRASH = /^(panic: |fatal error: )/m;

interface Package {
  /** By test; "" is the package itself. A test that began and did not end has no outcome. */
  outcomes: Map<string, Outcome | undefined>;
  said: Map<string, string>;
  /** Its test program printed its own last line, so it got through all its tests. */
  isWhole: boolean;
}

export function read(lines: Iterable<string>, cwd: string): RunnerEvent[] {
  const packages = new Map<string, Package>();
  const packageOf = (name: string): Package =>
    remembered(packages, name.replace(/^.*\[|(\.test)?\]$/g, ""), () => ({
      outcomes: new Map(),
      said: new Map(),
      isWhole: false,
    }));
  const say = ({ said }: Package, test: string, text: string): void => {
    if ((said.get(test) ?? "").length < MESSAGE_CHARACTERS) said.set(test, (said.get(test) ?? "") + text);
  };
  // The compiler's messages. They are of a package that failed, or of one that it imports.
  let compiled = "";
  for (const line of lines) {
    const { Action, Package, Test = "", Output }: Record<string, unknown> = Object(jsonIn(line));
    // Before version 1.24, these are plain text.
    const unbuilt = /^FAIL\s+(\S+) \[(build|setup) failed\]$/.exec(line)?.[1];
    if (unbuilt) packageOf(unbuilt).outcomes.set("", "failed");
    else if (Action === undefined || Action === "build-output") compiled += Action ? String(Output) : `${line}\n`;
    if (typeof Package !== "string" || typeof Test !== "string") continue;
    const [found, outcome] = [packageOf(Package), OUTCOMES.get(Action)];
    if ((outcome || Action === "run") && found.outcomes.get(Test) !== "failed") found.outcomes.set(Test, outcome);
    if (outcome === "passed") found.said.delete(Test);
    if (typeof Output !== "string" || /^\s*(===|---) /.test(Output)) continue;
    if (/^(PASS|FAIL)\n$/.test(Output)) found.isWhole = true;
    else if (!/^(FAIL\t|exit status )/.test(Output)) say(found, Test, Output);
  }
  const events = [...packages].flatMap(([name, found]) =>
    eventsOf(found, testFilesOf(name, cwd), errorsOf(name, compiled)),
  );
  const hasEnded = [...packages.values()].every(({ outcomes }) => outcomes.get(""));
  return packages.size > 0 && hasEnded ? [...events, { type: "finished" }] : events;
}

/** Each block of messages is headed by its package. */
function errorsOf(name: string, compiled: string): string {
  const blocks = compiled.split(/^(?=# )/m);
  const own = blocks.filter((block) => /^# \[?([^\s\]]+?)(_test)?[\s\]]/.exec(block)?.[1] === name);
  return (own.length > 0 ? own : blocks).join("").slice(0, MESSAGE_CHARACTERS);
}

function eventsOf({ outcomes, said, isWhole }: Package, files: Map<string, string>, errors: string): RunnerEvent[] {
  const ran = [...outcomes].filter(([name]) => name !== "");
  const own = outcomes.get("");
  if (own === "failed" && ran.length === 0 && files.size > 0)
    return [
      { type: "unloaded", files: [...new Set(files.values())], message: errors + (said.get("") ?? ""), blames: true },
    ];

  // A test is told by its subtests, unless it fails where none of them does.
  const told = new Set<string>();
  for (const [name, outcome] of ran) {
    for (let end = name.lastIndexOf("/"); end > 0; end = name.lastIndexOf("/", end - 1)) {
      const above = outcomes.get(name.slice(0, end));
      if (outcome === "failed" || !outcome || (above && above !== "failed")) told.add(name.slice(0, end));
    }
  }
  const events = ran.flatMap(([name, outcome]): RunnerEvent[] => {
    const group = name.replace(/\/.*/s, "");
    const file = files.get(group);
    if (!file || told.has(name)) return [];
    const named = { file, titles: [name], group: group === name ? undefined : group };
    if (!outcome && !own) return [{ type: "began", ...named }];
    if (outcome && outcome !== "failed") return [{ type: "result", ...named, outcome }];
    const message = said.get(name) || said.get(group) || (said.get("") ?? "");
    const how = outcome && !CRASH.test(message + (said.get(group) ?? "")) ? "assertion" : "error";
    // The failure of a test whose subtests all passed has no passing twin on the other side.
    const hook = ran.some(([other]) => other.startsWith(`${name}/`));
    return [{ type: "result", ...named, outcome: "failed", how, message, hook }];
  });
  if (own === "failed" && isWhole && ran.every(([, outcome]) => outcome !== "failed"))
    events.push({ type: "fault", message: said.get("") ?? "" });
  const ends = own ? (["opened", "closed"] as const) : (["opened"] as const);
  for (const file of new Set(files.values())) for (const type of ends) events.push({ type, file });
  if (isWhole || own === "passed" || own === "skipped") return events;
  // A panic or a call of os.Exit ends the package's program, and with it the tests and the cases that were still to come.
  const ending = ran.findLast(
    ([name, outcome]) => outcome !== "passed" && outcome !== "skipped" && !told.has(name),
  )?.[0];
  for (const [name, file] of files) {
    if (!outcomes.has(name) && /^Test(?!Main$)/.test(name)) events.push({ type: "declared", file, titles: [name] });
    if (ending?.startsWith(`${name}/`))
      events.push({ type: "declared", file, titles: [`${name}/(later cases)`], hook: true });
  }
  return events;
}

/** The file of each test function. The package's folder is the longest end of its import path that exists. */
function testFilesOf(importPath: string, cwd: string): Map<string, string> {
  let root = cwd;
  while (!["go.mod", "go.work"].some((name) => existsSync(join(root, name))) && root !== dirname(root))
    root = dirname(root);
  const module = /^module\s+"?([^\s"]+)/m.exec(readIfThere(join(root, "go.mod")) ?? "")?.[1];
  const parts = importPath.split("/");
  const ends = parts.map((_, index) => join(root, ...parts.slice(index)));
  const own = module && `${importPath}/`.startsWith(`${module}/`) ? [join(root, importPath.slice(module.length))] : [];
  const folder = [...own, ...ends].find((path) => existsSync(`${path}/.`)) ?? cwd;
  const sources = readdirSync(folder)
    .filter((name) => name.endsWith("_test.go"))
    .map((name) => ({ file: join(folder, name), text: readIfThere(join(folder, name)) ?? "" }));
  // A file with a build constraint may declare the same test for another system, so the others come last, and win.
  const isConstrained = ({ text }: { text: string }): number => Number(/^\/\/go:build /m.test(text));
  return new Map(
    sources
      .sort((a, b) => isConstrained(b) - isConstrained(a))
      .flatMap(({ file, text }) =>
        [...text.matchAll(/^func ((?:Test|Example|Fuzz)[^\s(]*)\(/gm)].map(([, test = ""]): [string, string] => [
          test,
          file,
        ]),
      ),
  );
}
