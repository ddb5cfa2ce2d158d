#!/usr/bin/env bash
# Bundles a server, has the official tool unpack and validate it, and calls the unpacked program
# through the Inspector. Run it from the root, after `npm install` in checks/.
set -euo pipefail

tools=$PWD/checks/node_modules/.bin
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cargo run --quiet --bin cli-fixture -- bundle --out "$work/fixture.mcpb"

# From here on, as a host: another folder, and none of this user's files.
cd "$work"
export HOME=$work
"$tools/mcpb" unpack fixture.mcpb "a folder"
"$tools/mcpb" validate "a folder/manifest.json"

# The official library turns the manifest and the user's settings into a command.
node --input-type=module - "$tools/../@anthropic-ai/mcpb/dist/index.js" "$work/a folder" >host.json <<'JS'
import { readFileSync } from "node:fs";
const [library, extensionPath] = process.argv.slice(2);
const { getMcpConfigForManifest } = await import(library);
const manifest = JSON.parse(readFileSync(`${extensionPath}/manifest.json`, "utf8"));
const userConfig = { FIXTURE_KEY: "from the settings" };
const fixture = await getMcpConfigForManifest({
  manifest, extensionPath, userConfig, systemDirs: {}, pathSeparator: "/",
});
console.log(JSON.stringify({ mcpServers: { fixture } }));
JS

expect() {
  grep --quiet --fixed-strings "$1" "$2" || { echo "expected $1 in $2:" && cat "$2" && exit 1; }
}
expect '"sensitive": true' "a folder/manifest.json"
expect '"description": "Add two numbers."' "a folder/manifest.json"
expect '"FIXTURE_REGION":""' host.json

"$tools/mcp-inspector" --cli --config host.json --server fixture \
  --method tools/call --tool-name key >answer.json
expect '"from the settings"' answer.json
echo "The bundle is valid, and its program serves."
