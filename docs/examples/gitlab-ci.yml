# Fails unless the change is the one that passed its gates. Turn on "Pipelines must succeed".
# Set the CI variable TGP_SOURCE to the tgp that you trust, in any form that npm installs:
# git+<URL of a tgp repository>#<commit>, or the URL of a file made by npm pack.
tgp-verify:
  image: node:24
  needs: []
  inherit:
    default: false
  variables:
    GIT_DEPTH: "0"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - |
      test -n "$TGP_SOURCE" || { echo "Set the CI variable TGP_SOURCE to the tgp that you trust, in any form that npm installs: git+<URL of a tgp repository>#<commit>, or the URL of a file made by npm pack." >&2; exit 1; }
      tool="$(mktemp -d)"
      (cd "$tool" && echo '{}' > package.json && npm install --no-audit --no-fund "$TGP_SOURCE")
      node "$tool/node_modules/tgp/bin/tgp.js" verify --format pretty
