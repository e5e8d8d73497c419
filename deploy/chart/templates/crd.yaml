{{ .Files.Get "files/headroom.dev_connectionbudgets.yaml" | trimPrefix "---\n" }}
