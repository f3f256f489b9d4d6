// Reads PHPUnit's TeamCity log.
import { MESSAGE_CHARACTERS, type RunnerEvent } from "../runner.ts";

type Result = Extract<RunnerEvent, { type: "result" }>;

const ESCAPES: Record<string, string> = { n: "\n", r: "\r" };
// PHPUnit passes such a test, unless it is told otherwise, and then its exit code says so.
const RISKY = /^This test (did not perform any assertions|printed output|is annotated with)/;
const NOT_SET_UP = /^Test skipped because of an error in hook method|^The data provider .* is invalid/;

export function read(lines: Iterable<string>): RunnerEvent[] {
  const events: RunnerEvent[] = [];
  const suites: { file: string; owner: string; method?: string }[] = [];
  let [expected, count] = [Number.POSITIVE_INFINITY, 0];
  let last: Result | undefined;
  for (const line of lines) {
    const [, type, fields = ""] = /^##teamcity\[(\w+) (.*)\]$/.exec(line) ?? [];
    const { name = "", message = "", details = "", locationHint = "", ...rest } = valuesIn(fields);
    const { file, owner, method } = suites.at(-1) ?? { file: "", owner: "" };
    // In place of the cases that a data provider failed to give, PHPUnit reports a test named Error.
    const named = { file, titles: [owner, method && !name.startsWith(method) ? method : name] };
    if (type === "testCount") expected = Number(rest.count);
    else if (type === "testSuiteStarted") {
      const [, path = file, ownClass = owner, ownMethod] =
        /^php_qn:\/\/(.*?)::\\(.*?)(?:::(.*))?$/.exec(locationHint) ?? [];
      suites.push({ file: ownMethod ? file : path, owner: ownClass, method: ownMethod });
    } else if (type === "testSuiteFinished") suites.pop();
    else if (type === "testStarted") events.push({ type: "began", ...named });
    else if (/^test(Failed|Ignored|Finished)$/.test(type ?? "") && !RISKY.test(message)) {
      // A test's first word counts. PHPUnit reports its end as well.
      if (last?.titles.join() === named.titles.join()) continue;
      // The error of a class's set-up is given to its first test, and the others are skipped.
      if (last && message.includes("error in hook method")) last.how = "did_not_load";
      const hasFailed = type === "testFailed" || NOT_SET_UP.test(message);
      const values = rest.expected === undefined ? [] : [`expected: ${rest.expected}`, `actual: ${rest.actual}`];
      last = {
        type: "result",
        ...named,
        outcome: hasFailed ? "failed" : type === "testIgnored" ? "skipped" : "passed",
        how: NOT_SET_UP.test(message)
          ? "did_not_load"
          : /^[\w\\]*(Error|Exception) ?: /.test(message)
            ? "error"
            : "assertion",
        message: [message, ...values, details.replace(/^ *(?=\S)/gm, "    at ")]
          .join("\n")
          .trim()
          .slice(0, MESSAGE_CHARACTERS),
        group: method && `${owner} > ${method}`,
      };
      events.push(last);
      count++;
    }
  }
  // With stopOnFailure in its settings, PHPUnit closes the log as if it had run everything.
  return count >= expected && suites.length === 0 ? [...events, { type: "finished" }] : events;
}

function valuesIn(fields: string): Partial<Record<string, string>> {
  const unescaped = (text: string): string => text.replace(/\|(.)/g, (_, letter: string) => ESCAPES[letter] ?? letter);
  return Object.fromEntries(
    [...fields.matchAll(/(\w+)='((?:[^|']|\|.)*)'/g)].map(([, key, value = ""]) => [key, unescaped(value)]),
  );
}
