// Runs in the browser: a host that shows an MCP App through the official bridge.

import type { CallToolResult } from "@modelcontextprotocol/client";
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

declare global {
  var showApp: (html: string, result: CallToolResult) => Promise<void>;
  var bridge: AppBridge;
}

globalThis.showApp = async (html, result) => {
  // No content security policy, so that markup which got into the page would really run.
  const frame = document.createElement("iframe");
  frame.sandbox.add("allow-scripts");
  frame.style.cssText = "width: 100%; height: 40px; border: 0";
  const view = document.body.appendChild(frame).contentWindow as Window;

  const info = { name: "checks", version: "1.0.0" };
  globalThis.bridge = new AppBridge(null, info, {}, { hostContext: { theme: "light" } });
  bridge.addEventListener("sizechange", ({ height }) => {
    frame.style.height = `${height}px`;
  });
  const initialized = new Promise((done) => bridge.addEventListener("initialized", done));
  await bridge.connect(new PostMessageTransport(view, view));
  frame.srcdoc = html;
  await initialized;
  await bridge.sendToolInput({ arguments: {} });
  await bridge.sendToolResult(result);
};
