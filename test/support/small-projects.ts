// Small real projects with one bug, slugs that lose their digits, and the edits that an agent would make to them.
const node = (slug) => `exports.slug = (text) => ${slug};\n`;
const nodeTest = (name, input, output, call = "test") => `const { test } = require("node:test");
const { equal } = require("node:assert");
const { slug } = require("../src/slug.js");
${call}("${name}", () => equal(slug("${input}"), "${output}"));
`;

export const NODE_PROJECT = {
  files: {
    ".tgp/config.yaml": "commands:\n  test: node --test\n  lint: node --check src/slug.js\n",
    "README.md": "# slug\n",
    "src/slug.js": node('text.toLowerCase().replace(/[^a-z]+/g, "-")'),
    "test/slug.test.js": nodeTest("joins words", "A b", "a-b"),
  },
  source: "src/slug.js",
  newTest: "test/digits.test.js",
  fixed: node('text.toLowerCase().replace(/[^a-z0-9]+/g, "-")'),
  refactored: node('text.toLowerCase().split(/[^a-z]+/).join("-")'),
  broken: node("text"),
  failingTest: nodeTest("keeps digits", "Top 10", "top-10"),
  passingTest: nodeTest("keeps digits", "Top", "top"),
  skippedTest: nodeTest("joins words", "A b", "a-b", "test.skip"),
  oldTest: "test/slug.test.js",
};

const python = (slug) => `import re\n\n\ndef slug(text):\n    return ${slug}\n`;
const pythonTest = (input, output, decorator = "") => `import unittest

from slug import slug


class SlugTest(unittest.TestCase):${decorator}
    def test_slug(self):
        self.assertEqual(slug("${input}"), "${output}")
`;

export const PYTHON = process.platform === "win32" ? "python" : "python3";

// With no .gitignore, the __pycache__ folders that the gates make must not count as the agent's work.
export const PYTHON_PROJECT = {
  files: {
    ".tgp/config.yaml": `commands:\n  test: ${PYTHON} -m unittest\n  lint: null\n`,
    "slug.py": python('re.sub("[^a-z]+", "-", text.lower())'),
    "tests/__init__.py": "",
    "tests/test_slug.py": pythonTest("A b", "a-b"),
  },
  source: "slug.py",
  newTest: "tests/test_digits.py",
  fixed: python('re.sub("[^a-z0-9]+", "-", text.lower())'),
  broken: python("text"),
  failingTest: pythonTest("Top 10", "top-10"),
  passingTest: pythonTest("Top", "top"),
  skippedTest: pythonTest("A b", "a-b", '\n    @unittest.skip("later")'),
  oldTest: "tests/test_slug.py",
};
