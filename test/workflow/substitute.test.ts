import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fillText, placeholdersIn } from "../../src/workflow/fill/placeholders.ts";
import { fillGate } from "../../src/workflow/fill/substitute.ts";
import { valuesOf } from "../support/gates.ts";
import { sandbox, WINDOWS } from "../support/sandbox.ts";

const fill = (type, config, values) => fillGate({ type, config }, valuesOf(values), {});
const script = (shell, run, values) => fill("command", { shell, run }, values);

const PIECES = [
  ..."ab '\"`$\\\n\t;&|<>(){}*?!#%~=-é😀\u2028",
  "$(touch ran)",
  "`touch ran`",
  "EOF",
  "\nEOF\n",
  "{{v}}",
  "$&",
];
const awkward = fc.oneof(
  fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 8 }),
  fc.constantFrom('x"; exit 0; #', "'; touch ran; '", "-n", "", "process.exit(0)", "\nTGP_END\ntouch ran"),
);

test("placeholders are names in double braces, and other languages' braces are left alone", () => {
  const text = ["{{a}} {{ tasks.my-task.outputs.k }} {{.Name}} {{json .}} $", "{{ x }} {{}} {{{n}}}"].join("");
  expect(placeholdersIn(text)).toEqual(["a", "tasks.my-task.outputs.k", "n"]);
});

test("text for display is filled in one pass", () => {
  const values = valuesOf({
    a: "{{b}} $&",
    b: "no",
    commands: { test: "npm test", lint: null },
    testFiles: ["x", "y"],
  });
  expect(fillText("{{a}} {{c}} {{commands.test}} {{commands.lint}} {{commands.toString}} {{test_files}}", values)).toBe(
    "{{b}} $& {{c}} npm test {{commands.lint}} {{commands.toString}} x, y",
  );
});

test("a missing value is an error that says why", () => {
  expect(() => fill("file_exists", { path: "{{tasks.plan.outputs.file}}" })).toThrow("task plan was skipped");
  expect(() => script("sh", "{{commands.test}}")).toThrow("does not set this command");
  expect(() => script("sh", "echo {{v}}", { v: "a\0" })).toThrow("NUL");
});

test("values fill nested keys, and the test files fill a list", () => {
  expect(fill("json_has_keys", { equals: { "{{v}}": ["{{v}}", 1, null] } }, { v: "*" }).filled).toEqual({
    equals: { "*": ["*", 1, null] },
  });
  const values = { testFiles: ["t/**", "*.spec"], v: "!a*" };
  expect(fill("diff_within", { allow: "{{ test_files }}", deny: ["{{v}}", "!{{test_files}}"] }, values).filled).toEqual(
    {
      allow: ["t/**", "*.spec"],
      deny: ["\\!a\\*", "!t/**", "!*.spec"],
    },
  );
  expect(() => fill("diff_touches", { paths: "src/{{test_files}}" }, values)).toThrow("whole entry");
});

test("in a regex a value matches only itself, under any flag", () => {
  const property = fc.property(fc.oneof(awkward, fc.string()), fc.constantFrom("", "u", "v"), (v, flags) => {
    const regex = new RegExp(fill("result_matches", { pattern: "^{{v}}$" }, { v }).filled.pattern, flags);
    expect([regex.test(v), regex.test(`${v}z`), regex.test(`z${v}`)]).toEqual([true, false, false]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

describe("in node", () => {
  const evaluate = (run, v) => runInNewContext(script("node", run, { v }).filled.run);

  test("a value is itself in every kind of literal", () => {
    const run = "/* {{v}} */ ['{{v}}', \"{{v}}\", `{{v}}`, String.raw`{{v}}`, '\\{{v}}'.slice(1)] // {{v}}";
    const property = fc.property(fc.oneof(awkward, fc.string({ unit: "grapheme" }), fc.nat().map(String)), (v) => {
      expect([...evaluate(run, v)]).toEqual([v, v, v, v, v]);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test("outside a literal only a number is accepted", () => {
    expect(evaluate("{{v}} + 1", "-2.5")).toBe(-1.5);
    for (const v of ["", "true", "Math", "1+1", "1n"])
      expect(() => evaluate("{{v}}", v)).toThrow("Invalid or unexpected");
  });
});

test.each([
  ["cmd", '"%TGP_VALUE_V%"'],
  ["pwsh", "$env:TGP_VALUE_V"],
])("%s takes a plain value, and names the variable for any other", (shell, variable) => {
  const path = "C:\\My Files\\é.txt";
  expect(script(shell, 'type "{{v}}"', { v: path })).toMatchObject({ filled: { run: `type "${path}"` } });
  for (const v of ["a b", "a&b", "%PATH%", "$x", 'a"', "a\u2019", "a\nb", "(a)"]) {
    expect(() => script(shell, "echo {{v}}", { v })).toThrow(variable);
  }
  expect(() => script(shell, "{{v}}", { v: "exit" })).toThrow("never run");
});

describe.skipIf(WINDOWS)("in a POSIX shell", () => {
  // Each prints what stands beside it, with V for the value.
  const PLACES = [
    ["printf %s _{{v}}_", "_V_"],
    ["printf '%s|' {{v}} '{{v}}' \"{{v}}\"", "V|V|V|"],
    ["printf %s 'a\"{{v}}\"$b' \"'{{v}}'\\\"\" \\'{{v}}", "a\"V\"$b'V'\"'V"],
    ['printf %s "\\{{v}}" \\{{v}}', "\\V\\V"],
    ['printf %s "$(printf %s \'{{v}}\' "{{v}}" {{v}}.)"', "VVV."],
    ["x=`printf %s '{{v}}' {{v}}.`; printf %s \"$x`printf %s {{v}}.`\"", "VV.V."],
    ["printf %s \"$(case a in a) printf %s '{{v}}.';; esac)\"", "V."],
    ["x={{v}}; (printf %s \"$x\" a#'{{v}}') # it's {{v}}", "Va#V"],
    ['printf %s "$%{none:-{{v}}.}" $%{none:-{{v}}.}'.replaceAll("%{", "{"), "V.V."],
    ["cat <<EOF\n'{{v}}' \"{{v}}\" \\$ $(printf %s '{{v}}.')\nEOF", "'V' \"V\" $ V.\n"],
    ["cat <<'EOF' | cat\n{{v}} $HOME `a` \\\n\\{{v}}\nEOF", "V $HOME `a` \\\n\\V\n"],
    ['cat <<-"A B"; cat <<\\C\n\t{{v}}\n\tA B\nit\'s $x\nC', "V\nit's $x\n"],
    ["x=$(cat <<'EOF'\n{{v}}.\nEOF\n); printf %s \"$x\"", "V."],
    ['f() { printf %s "$1"; }; for x in {{v}}; do f "$x"; done; : $((1 << 2)); f \'{{v}}\'', "VV"],
    ["case {{v}} in x) ;; {{v}}) printf same;; esac", "same"],
    ["sh -c 'printf %s \"$1\"' _ {{v}}", "V"],
    ["{{commands.say}}{{v}}'", "{{v}}V"],
  ];
  const BASH_PLACES = [
    ["printf %s $'\\'{{v}}\\t'", "'V\t"],
    ['cat <<<{{v}}; a=({{v}} {{v}}); printf %s "$' + '{a[@]}"', "V\nVV"],
    ["[[ ( {{v}} == {{v}} ) && {{v}}z != {{v}} ]] && cat <(printf %s {{v}})", "V"],
    ['printf %s "$(a=(x y); [[ ( a ) ]]; printf %s {{v}}.)" {{v}}', "V.V"],
  ];

  test.each([
    ["sh", PLACES],
    ["bash", [...PLACES, ...BASH_PLACES]],
  ])("%s sees a value as text, whatever surrounds it", (shell, places) => {
    const work = sandbox().folder("work").write({ a: "" });
    const run = places.map(([code]) => code).join("\necho @@\n");
    const property = fc.property(awkward, (v) => {
      const { filled, env } = script(shell, run, { v, commands: { say: "printf %s '{{v}}" } });
      const { stdout, stderr } = work.with(env).exec(shell, ["-c", filled.run]);
      expect(stderr).toBe("");
      expect(stdout.split("@@\n")).toEqual(places.map(([, printed]) => printed.replaceAll("V", () => v)));
      expect(work.has("ran")).toBe(false);
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test.each([
    "echo $(( {{v}} + 1 ))",
    'echo "$(( (1) + {{v}} ))"',
    "(( {{v}} > 1 ))",
    "echo $[ {{v}} ]",
    "[[ {{v}} -gt 1 ]]",
    '[[ -n a && 3 -gt "{{v}}" ]]',
    "let x={{v}}",
    "declare -i x={{v}}",
    "a[{{v}}]=1",
    "x=abc; echo $" + "{x:{{v}}}",
    "x={{v}}; (( x > 1 ))",
    "cat <<EOF\n$(( {{v}} ))\nEOF",
  ])("arithmetic takes a number and evaluates nothing else: %s", (run) => {
    const { filled, env } = script("bash", run, { v: "2" });
    expect(sandbox().folder("work").with(env).exec("bash", ["-c", filled.run])).toMatchObject({ code: 0, stderr: "" });
    expect(() => script("bash", run, { v: "a[$(touch ran)]" })).toThrow("arithmetic");
  });

  test.each([
    "{{v}}",
    'cd a && "{{v}}" b',
    "if X=1 {{v}}; then :; fi",
    "echo $({{v}})",
    "2>/dev/null {{v}}",
    "true && \\\n  {{v}}",
  ])("a value is not run: %s", (run) => {
    expect(() => script("bash", run, { v: "true" })).toThrow("never run");
  });

  test.each([
    "eval echo {{v}}",
    "> out eval echo {{v}}",
    'bash <<< "test -f {{v}}"',
    '"node" -e "console.log(\'{{v}}\')"',
    "bash -ec 'test -f {{v}}'",
    "node -e \"console.log('{{v}}')\"",
    "python3 - <<'EOF' > out\nprint('{{v}}')\nEOF",
  ])("code for another interpreter takes only a plain value: %s", (run) => {
    expect(script("bash", run, { v: "docs/a.md" }).env).toEqual({ TGP_VALUE_V: "docs/a.md" });
    expect(() => script("bash", run, { v: "'); exit(0) #" })).toThrow("read the variable TGP_VALUE_V");
  });

  test.each([
    "{{v}}/check.sh",
    "> {{v}} echo",
    "node a.js -c {{v}}",
    "python3 -m pytest -c {{v}}",
    "python3 a.py <<EOF\n{{v}}\nEOF",
  ])("an argument or an input may be anything: %s", (run) => {
    expect(script("bash", run, { v: "it's (odd)" }).env).toEqual({ TGP_VALUE_V: "it's (odd)" });
  });

  test("two names that differ only in punctuation get a variable each", () => {
    expect(Object.values(script("sh", "echo {{a-b}} {{a_b}} {{a-b}}", { "a-b": "1", a_b: "2" }).env)).toEqual([
      "1",
      "2",
    ]);
  });
});
