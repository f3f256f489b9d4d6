import { expect, test } from "vitest";
import { GithubApi } from "../../src/github/api.ts";
import { readReviews } from "../../src/github/reviews.ts";
import { review, standInGithub, TOKEN } from "../support/github.ts";

const [HEAD, OLD] = ["1".repeat(40), "2".repeat(40)];
const APPROVAL = review("maintainer", "APPROVED", HEAD);

async function asking(token = TOKEN) {
  const github = await standInGithub();
  const api = new GithubApi(`${github.url}/api/repos/acme/app`, token);
  const read = (author = "someone") => readReviews(api, { number: 7, head: HEAD, author });
  return { github, read };
}

test.each([
  ["an approval", [APPROVAL], undefined],
  ["one that a comment follows", [APPROVAL, review("maintainer", "COMMENTED", HEAD)], undefined],
  ["one after asking for changes", [review("maintainer", "CHANGES_REQUESTED", OLD), APPROVAL], undefined],
  ["one beside a reader's objection", [review("reader", "CHANGES_REQUESTED", HEAD), APPROVAL], undefined],
  ["one after a deleted user's", [{ ...APPROVAL, user: null }, APPROVAL], undefined],
  [
    "one dismissed on a later page",
    [APPROVAL, APPROVAL, APPROVAL, APPROVAL, { ...APPROVAL, state: "DISMISSED" }],
    "dismissed",
  ],
  ["an outdated one", [review("maintainer", "APPROVED", OLD)], "another commit"],
  ["one of a commit that is gone", [review("maintainer", "APPROVED", null)], "another commit"],
  ["a reader's", [review("reader", "APPROVED", HEAD)], "without write access"],
  ["a stranger's", [review("stranger", "APPROVED", HEAD)], "without write access"],
  ["a bot's", [review("github-actions[bot]", "APPROVED", HEAD)], "not a person's"],
])("%s", async (_name, reviews, fault) => {
  const { github, read } = await asking();
  github.reviews = reviews;
  const { approvals, ignored, objectors } = await read();
  expect([...approvals.keys()]).toEqual(fault ? [] : ["@maintainer"]);
  expect(ignored).toEqual(fault ? [expect.stringContaining(fault)] : []);
  expect(objectors).toEqual([]);
});

test("the author's own does not count, and a request for changes stands across commits", async () => {
  const { github, read } = await asking();
  github.reviews = [APPROVAL, review("admin", "CHANGES_REQUESTED", OLD)];
  expect(await read("Maintainer")).toMatchObject({
    ignored: [expect.stringContaining("author's own")],
    objectors: ["@admin"],
  });
});

test.each(["head_ref_force_pushed", "base_ref_changed", "automatic_base_change_succeeded"])(
  "field fault: %s outdates a review that bears the head's id",
  async (event) => {
    const { github, read } = await asking();
    github.reviews = [APPROVAL];
    github.events = [
      { event, created_at: "2030-01-01T00:00:00Z" },
      { event: "labeled", created_at: "2030-01-03T00:00:00Z" },
    ];
    expect((await read()).approvals.size).toBe(1);
    github.events.push({ event, created_at: "2030-01-03T00:00:00Z" });
    expect((await read()).approvals.size).toBe(0);
  },
);

test("a short rate limit and a server's error are waited out, and a long one is reported", async () => {
  const { github, read } = await asking();
  github.reviews = [APPROVAL];
  github.mishaps = [
    [403, { "retry-after": "0" }, {}],
    [502, {}, {}],
  ];
  expect((await read()).approvals.size).toBe(1);

  const reset = String(Math.floor(Date.now() / 1000) + 1170);
  Object.assign(github, {
    asked: [],
    mishaps: [[403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset }, {}]],
  });
  await expect(read()).rejects.toMatchObject({
    message: expect.stringContaining("rate limit"),
    hint: expect.stringContaining("min"),
  });
  expect(github.asked).toHaveLength(1);
});

test("a refusal, a strange answer and a page elsewhere are errors, never an empty list", async () => {
  await expect((await asking("another")).read()).rejects.toThrow("401, Bad credentials");
  const [{ github, read }, elsewhere] = [await asking(), await standInGithub()];
  const link = `<${elsewhere.url}/api/repos/acme/app/pulls/7/reviews>; rel="next"`;
  github.mishaps = [
    [403, {}, { message: "Resource not accessible by integration" }],
    [200, {}, [{}]],
    [200, { link }, []],
  ];
  await expect(read()).rejects.toMatchObject({ hint: expect.stringContaining("pull-requests: read") });
  await expect(read()).rejects.toThrow("not in the documented form");
  await expect(read()).rejects.toThrow("another host");
  expect(elsewhere.asked).toEqual([]);
});
