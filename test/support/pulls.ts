// The stand-in for GitHub, with the pull requests of a bare repository, their checks and their reviews.
import { review, standInGithub, TOKEN } from "./github.ts";
import type { Folder } from "./sandbox.ts";

const MUTATIONS = { markPullRequestReadyForReview: false, convertPullRequestToDraft: true };

/** The sandbox's environment gets the address and the token. */
export async function withPulls(remote: Folder) {
  const github = await standInGithub(remote);
  Object.assign(remote.env, { GITHUB_API_URL: `${github.url}/api`, GITHUB_REPOSITORY: "acme/app", GH_TOKEN: TOKEN });
  const pulls = [];
  const checks = [];
  let ids = 100;
  const shown = (pull) => ({ ...pull, head: { ref: pull.branch, sha: remote.git("rev-parse", pull.branch) } });

  github.more = (method, url, text) => {
    const sent = text && JSON.parse(text);
    const path = url.pathname.replace("/api/repos/acme/app/", "");
    if (path === "/api/graphql") {
      const name = Object.keys(MUTATIONS).find((one) => sent.query.includes(`${one}(input: $input)`));
      pulls.find(({ node_id }) => node_id === sent.variables.input.pullRequestId).draft = MUTATIONS[name];
      return [200, {}, { data: { [name]: { clientMutationId: null } } }];
    }
    if (path === "pulls" && method === "POST") {
      const branch = sent.head.replace("acme:", "");
      if (pulls.some((pull) => pull.branch === branch)) {
        return [422, {}, { message: "Validation Failed", errors: [{ message: "A pull request already exists" }] }];
      }
      const number = 11 + pulls.length;
      const facts = { number, node_id: `PR_${number}`, html_url: `${github.url}/acme/app/pull/${number}`, branch };
      pulls.push({
        ...sent,
        ...facts,
        state: "open",
        user: { login: "admin", type: "User" },
        reviews: [],
        comments: [],
      });
      return [201, {}, shown(pulls.at(-1))];
    }
    if (path === "pulls") {
      const head = url.searchParams.get("head");
      return [
        200,
        {},
        pulls.filter((pull) => pull.state === "open" && (!head || head === `acme:${pull.branch}`)).map(shown),
      ];
    }
    const [, number, list] = /^(?:pulls|issues)\/(\d+)(?:\/(\w+))?$/.exec(path) ?? [];
    const pull = pulls.find((one) => one.number === Number(number));
    if (pull) return [200, {}, list ? (pull[list] ?? []) : shown(Object.assign(pull, sent))];
    const [, sha, kind] = /^commits\/(\w+)\/(check-runs|status)$/.exec(path) ?? [];
    if (kind === "status") return [200, {}, { state: "pending", statuses: [] }];
    if (sha) return [200, {}, { check_runs: checks.filter(({ head_sha }) => head_sha === sha) }];
    const job = /^actions\/jobs\/(\d+)\/logs$/.exec(path)?.[1];
    if (job) return [302, { location: `${github.url}/api/stored/${job}` }, ""];
    const log = checks.find(({ id }) => path === `/api/stored/${id}`)?.log;
    return log ? [200, {}, log] : undefined;
  };

  const of = (words: string) => pulls.find(({ title }) => title.includes(words));
  return {
    github,
    pulls,
    of,
    failCheck(pull, name: string, output: string) {
      const lines = [output, "##[error]Process completed with exit code 1.", "Post job cleanup."];
      const log = lines.map((line) => `2030-01-02T00:00:00.0000000Z ${line}\n`).join("");
      checks.push({
        id: ++ids,
        name,
        head_sha: shown(pull).head.sha,
        conclusion: "failure",
        app: { slug: "github-actions" },
        log,
      });
    },
    comment(pull, login: string, body: string, path = "a.txt") {
      pull.comments.push({ id: ++ids, user: { login, type: "User" }, body, path, line: 1 });
    },
    review(pull, login: string, state = "APPROVED") {
      pull.reviews.push(review(login, state, shown(pull).head.sha, { id: ++ids, body: "" }));
    },
    /** Squashes it onto the trunk, as the merge button does. It throws for a draft or a conflict. */
    merge(pull) {
      if (pull.draft) throw new Error(`${pull.title} is a draft`);
      const tree = remote.git("merge-tree", "--write-tree", "main", pull.branch);
      remote.git("update-ref", "refs/heads/main", remote.git("commit-tree", tree, "-p", "main", "-m", pull.title));
      Object.assign(pull, { state: "closed", merged_at: "2030-01-03T00:00:00Z" });
    },
  };
}
