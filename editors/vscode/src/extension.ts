import { workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate(): Promise<void> {
  const command = workspace.getConfiguration("belay").get<string>("path", "belay");
  client = new LanguageClient(
    "belay",
    "Belay",
    { command, args: ["lsp"] },
    {
      documentSelector: [
        { scheme: "file", language: "belay" },
        { scheme: "untitled", language: "belay" },
        { scheme: "file", pattern: "**/*.rego" },
      ],
      synchronize: {
        fileEvents: workspace.createFileSystemWatcher("**/{*.agent,*.rego,data.json,data.yaml,belay.toml}"),
      },
    },
  );
  await client.start();
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}
