import type { Found, ProjectFiles } from "./project-files.ts";

export function go(files: ProjectFiles): Found {
  if (!files.has("go.mod")) return {};
  return {
    test: "go test ./...",
    lint: files.names(/^\.golangci\./).length > 0 ? "golangci-lint run" : "go vet ./...",
    // gofmt lists what is unformatted, and exits 0 all the same.
    format: "! gofmt -l . | grep -v ^vendor/",
  };
}

export function rust(files: ProjectFiles): Found {
  if (!files.has("Cargo.toml")) return {};
  const all = /^\[workspace\]/m.test(files.text("Cargo.toml")) ? " --workspace" : "";
  return { test: `cargo test${all}`, lint: `cargo clippy${all} --all-targets`, format: "cargo fmt --all --check" };
}

export function make(files: ProjectFiles): Found {
  const [makefile] = files.names(/^(GNUmakefile|[Mm]akefile)$/);
  if (!makefile) return {};
  const rules = files.text(makefile).matchAll(/^(\w[\w .-]*)::?(?![:=])/gm);
  const targets = new Set([...rules].flatMap(([, names = ""]) => names.split(" ")));
  const first = (...names: string[]): string | undefined => {
    const target = names.find((name) => targets.has(name));
    return target && `make ${target}`;
  };
  return {
    test: first("test", "tests", "check"),
    lint: first("lint"),
    format: first("fmt-check", "format-check", "check-fmt", "check-format", "fmtcheck"),
    definedIn: makefile,
  };
}
