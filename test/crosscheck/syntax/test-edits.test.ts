import { expect, test } from "vitest";
import { editedTests, onlyAddsTests, setsSharedState } from "../../../src/crosscheck/syntax/test-edits.ts";

const OLD = {
  js: 'const lib = require("../lib");\ndescribe("f", () => {\n  it("one", () => lib.f(1));\n<>});\n',
  py: "import lib\n\nclass TestF:\n    def test_one(self):\n        assert lib.f(1)\n<>",
  go: "package p\n\nfunc TestOne(t *testing.T) { f(1) }\n<>",
};
const versions = (language, added) => [
  `a_test.${language}`,
  ...["", added].map((text) => OLD[language].replace("<>", text)),
];

test.each([
  ["js", '\n  // See the bug report.\n  it("two", async () => { lib.f(2); });\n', true],
  ["js", '  test("two", function () {});\n  it("three", () => {});\n', true],
  ["js", '  it.only("two", () => {});\n', false],
  ["js", "  it(name(), () => {});\n", false],
  ["js", '  it("two", { skip: lib.reset() }, () => {});\n', false],
  ["js", '  it("two", made());\n', false],
  ["js", '  describe("g", () => { lib.reset(); it("two", () => {}); });\n', false],
  ["js", '  beforeEach(() => lib.reset());\n  it("two", () => {});\n', false],
  ["js", '  it("two", () => {\n', false],
  ["js", "", false],
  ["py", "\n    def test_two(self):\n        assert lib.f(2)\n", true],
  ["py", "\n\ndef test_two(tmp_path):\n    assert lib.f(2)\n", true],
  ["py", "\n    def test_one(self):\n        pass\n", false],
  ["py", "\n    def test_two(self, x=lib.reset()):\n        pass\n", false],
  ["py", "\n    @pytest.fixture(autouse=True)\n    def test_two(self):\n        lib.reset()\n", false],
  ["py", "\n    def setup_method(self):\n        lib.reset()\n", false],
  ["py", "        lib.reset()\n\n    def test_two(self):\n        pass\n", false],
  ["go", '\nfunc TestTwo(t *testing.T) { t.Run("a", func(t *testing.T) {}) }\n', true],
  ["go", "\nfunc TestMain(m *testing.M) {}\n", false],
  ["go", "\nfunc init() {}\nfunc TestTwo(t *testing.T) {}\n", false],
])("in %s, whether %j only adds tests: %s", async (language, added, expected) => {
  expect(await onlyAddsTests(...versions(language, added))).toBe(expected);
});

test("a new test that takes an old one's decorator, or its condition, does more than add itself", async () => {
  const python = (added) => `@slow\n${added}def test_one():\n    pass\n`;
  expect(await onlyAddsTests("test_a.py", python(""), python("def test_two():\n    pass\n"))).toBe(false);
  const script = (added) => `if (off)\n${added}it("one", () => {});\n`;
  expect(await onlyAddsTests("a.js", script(""), script('it("two", () => {});\n'))).toBe(false);
});

test.each([
  ["js", "lib.f = () => 2;", true],
  ["js", 'it("two", () => { const own = lib; own.options.strict = false; });', true],
  ["js", 'it("two", () => { require("../lib").f = () => 2; });', true],
  ["js", 'it("two", () => { process.env.MODE = "old"; });', true],
  ["js", "Object.assign(lib, { f: () => 2 });", true],
  [
    "js",
    'it("two", (t) => { const a = {}, b = new lib.B(); a.x = 1; b.y.z = 2; t.context.c = 3; this.d = 4; });',
    false,
  ],
  ["py", "lib.f = abs", true],
  ["py", 'def test_two():\n    setattr(lib, "f", abs)', true],
  ["py", 'def test_two():\n    os.environ["MODE"] = "old"', true],
  [
    "py",
    'def test_two(self, monkeypatch, user):\n    monkeypatch.setattr(lib, "f", abs)\n    self.a = user.b = 1',
    false,
  ],
])("in %s, whether %j sets shared state: %s", async (language, added, expected) => {
  const [path, before, after] = versions(language, `${added}\n`);
  expect(await setsSharedState(path, before, after)).toBe(expected);
  expect(await setsSharedState(path, after, `${after}\n`)).toBe(false);
});

test("the edited tests are those whose own text is new, and not their groups", async () => {
  const [path, before, after] = versions("js", 'it("two", () => {});\n');
  expect(await editedTests(path, before, after)).toEqual([["f", "two"]]);
  expect(await editedTests(path, before, before.replace("f(1)", "f(3)"))).toEqual([["f", "one"]]);
  expect(await editedTests("a.rb", "", "")).toBeUndefined();
});
