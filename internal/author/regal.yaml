capabilities:
  from:
    file: FOLDER/.headroom/capabilities.json
rules:
  idiomatic:
    # A rule's ID is its package, wherever its file is.
    directory-package-mismatch: {level: ignore}
    no-defined-entrypoint: {level: ignore}
  imports:
    # headroom's own libraries are in the binary.
    unresolved-import: {level: error, except-imports: [data.lib.*, data.tables.*]}
    unresolved-reference: {level: error, except-paths: [data.lib.*, data.tables.*]}
  style:
    external-reference: {level: ignore}
