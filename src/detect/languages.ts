import { ciSteps } from "./ci-steps.ts";
import { type Candidate, candidates, type Found, joined } from "./found.ts";
import type { ProjectFiles } from "./project-files.ts";

export function go(files: ProjectFiles): Found {
  if (!files.has("go.mod", "go.work")) return {};
  // ./... stops at the edge of a module, so each module of a workspace is named.
  const modules = [...files.text("go.work").matchAll(/^(?:use)?[ \t]+(\.(?:\/[\w./-]*)?)\s*(?:\/\/.*)?$/gm)];
  const all = modules.map(([, folder = ""]) => `${folder.replace(/\/$/, "")}/...`).join(" ") || "./...";
  return {
    tests: [...candidates(modules.length > 0 ? "go.work" : "go.mod", `go test ${all}`), ...ciSteps(files, /^go test /)],
    lint: [...(files.names(/^\.golangci\./).length > 0 ? ["golangci-lint run"] : []), `go vet ${all}`],
    // gofmt lists what is unformatted, and exits 0 all the same.
    format: ["! gofmt -l . | grep -v ^vendor/"],
  };
}

export function rust(files: ProjectFiles): Found {
  if (!files.has("Cargo.toml")) return {};
  const manifest = files.text("Cargo.toml");
  const all = /^\[workspace\]/m.test(manifest) ? " --workspace" : "";
  // nextest runs no doctests.
  const nextest = `cargo nextest run${all}${files.has("src/lib.rs") ? ` && cargo test --doc${all}` : ""}`;
  return {
    tests: [
      ...candidates(".config/nextest.toml", files.has(".config/nextest.toml") && nextest),
      ...candidates(
        "Cargo.toml",
        `cargo test${all}`,
        /^\[features\]/m.test(manifest) && `cargo test${all} --all-features`,
      ),
      ...ciSteps(files, /^cargo (test|nextest run) /),
    ],
    // Benchmarks often need a nightly compiler.
    lint: [`cargo clippy${all} --all-targets`, `cargo clippy${all} --tests`],
    format: ["cargo fmt --all --check"],
  };
}

export function java(files: ProjectFiles): Found {
  const withTool = (from: string | undefined, name: string, wrapper: string, task: string): Candidate[] => {
    const own = process.platform === "win32" ? wrapper : `./${wrapper}`;
    return from ? candidates(from, files.has(wrapper) && `${own} ${task}`, `${name} ${task}`) : [];
  };
  return {
    tests: [
      ...withTool(files.names(/^pom\.xml$/)[0], "mvn", "mvnw", "-B test"),
      // Gradle would pass over tests that it takes for up to date, and write no report.
      ...withTool(files.names(/^(build|settings)\.gradle(\.kts)?$/)[0], "gradle", "gradlew", "cleanTest test"),
    ],
  };
}

export function ruby(files: ProjectFiles): Found {
  const hasFiles = (folder: string, name: RegExp): boolean => files.names(name, folder, { recursive: true }).length > 0;
  const hasMinitest = hasFiles("test", /(^|[\\/])(test_\w+|\w+_test)\.rb$/);
  const hasTask = /TestTask|\btask[ (]+(:test\b|test:|["']test["'])/.test(files.text("Rakefile"));
  const everyFile = `ruby -Ilib -Itest -e 'Dir["./test/**/{test_*,*_test}.rb"].each { |file| require file }'`;
  const hasRSpec = hasFiles("spec", /_spec\.rb$/) && !/minitest/.test(files.text("spec/spec_helper.rb"));
  const minitest = [
    ...candidates("bin/rails", hasMinitest && files.has("bin/rails") && "bin/rails test"),
    ...candidates("the Rakefile", hasTask && (hasMinitest || !hasRSpec) && "rake test"),
    ...candidates("the files in test/", hasMinitest && everyFile),
  ];
  const rspec = candidates("the files in spec/", hasRSpec && "rspec");
  // A project that has both suites runs both.
  const suites = minitest.length > 0 ? minitest.map((form) => [...rspec, form]) : rspec.map((form) => [form]);
  // Bundler refuses to start while any gem is missing, even one that only builds the manual.
  const prefixes = files.has("Gemfile") ? ["bundle exec ", ""] : [""];
  const tests = suites.flatMap((parts) =>
    prefixes.map((prefix) =>
      joined(parts.map(({ run, from }) => ({ run: run.startsWith("bin/") ? run : `${prefix}${run}`, from }))),
    ),
  );
  return { tests, setup: files.has("Gemfile") && tests.length > 0 ? "bundle install" : undefined };
}

export function php(files: ProjectFiles): Found {
  const [config] = files.names(/^phpunit(\.dist)?\.xml(\.dist)?$/);
  const hasScript = /"scripts"\s*:\s*\{[^}]*"test"\s*:/.test(files.text("composer.json"));
  const hasComposer = files.has("composer.json");
  const tests = [
    ...candidates('the "test" script of composer.json', hasScript && "composer test"),
    ...(config ? candidates(config, hasComposer && "vendor/bin/phpunit", "phpunit") : []),
  ];
  return { tests, setup: hasComposer && tests.length > 0 ? "composer install --no-interaction" : undefined };
}

export function cmake(files: ProjectFiles): Candidate[] {
  const hasTests = /^[^#\n]*\b(enable_testing\s*\(|include\s*\(\s*CTest\b)/im.test(files.text("CMakeLists.txt"));
  const run = "cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure";
  return candidates("CMakeLists.txt", hasTests && run);
}
