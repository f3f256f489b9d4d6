import * as z from "zod/mini";
import type { Repository } from "../../git/repository.ts";
import { oneLine } from "../../run/text.ts";
import { withinRegexTime } from "../../system/regex.ts";
import { changeOf } from "../change.ts";
import { type ChangeEvidence, defineGate, failed, passed } from "../gate.ts";
import { patternCompiles, patternKeys, regexOf, shown } from "../keys.ts";

interface Commit {
  id: string;
  message: string;
  /** What a rebase leaves as it was: the author, the date and the subject. */
  identity: string;
}

export const commitMessage = defineGate({
  name: "commit_message",
  summary: "The stage made a commit, and the message of each of its commits matches. Merges are not judged.",
  config: () => z.strictObject(patternKeys("the whole message")).check(patternCompiles()),
  fillings: { pattern: "regex" },
  readsDiff: true,
  label: ({ pattern, flags = "" }) => `a commit is made, and each message matches /${shown(pattern)}/${flags}`,
  check: (keys, context) => {
    const commits = commitsOfStage(changeOf(context));
    if (commits.length === 0) return { checks: [failed("commits", "this stage has made none")] };
    const regex = regexOf(keys);
    // The lines that tgp's own hook adds must not spoil a message.
    const fits = ({ message }: Commit): boolean =>
      regex.test(message) || regex.test(message.replace(/^Tgp-(Run|Task): .*\n?/gm, "").trimEnd());
    const unfit = new Set(withinRegexTime("the commit messages", () => commits.filter((commit) => !fits(commit))));
    const quoted = [...unfit].slice(0, 20).map(({ id, message }) => `${id} ${oneLine(message, 160)}`);
    return {
      checks: commits.map((commit) =>
        unfit.has(commit) ? failed(commit.id, "its message does not match") : passed(commit.id, "its message matches"),
      ),
      output: quoted.join("\n") || undefined,
    };
  },
});

function commitsOfStage({ repo, head, base, openingHead }: ChangeEvidence): Commit[] {
  if (!head) return [];
  const commits = commitsIn(repo, head, [base, openingHead]);
  // What HEAD has lost since the stage opened was rewritten, and its copies are not this stage's work.
  for (const { identity } of openingHead ? commitsIn(repo, openingHead, [head]) : []) {
    const copy = commits.findIndex((commit) => commit.identity === identity);
    if (copy !== -1) commits.splice(copy, 1);
  }
  return commits;
}

/** Oldest first. A commit that this clone does not have is passed over. */
function commitsIn(repo: Repository, tip: string, without: (string | null)[]): Commit[] {
  const flags = ["--ignore-missing", "--no-merges", "--reverse", "--no-commit-header", "--encoding=UTF-8"];
  const range = [tip, ...without.flatMap((id) => (id ? `^${id}` : []))];
  const output = repo.text(["rev-list", ...flags, "--format=%x00%H%n%ae %at %s%n%B", ...range, "--"]);
  return output
    .split("\0")
    .slice(1)
    .map((record) => {
      const [id = "", identity = "", ...lines] = record.split(/\r?\n/);
      return { id: id.slice(0, 12), identity, message: lines.join("\n").trim() };
    });
}
