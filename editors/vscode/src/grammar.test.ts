// Tokenises with the libraries that VS Code itself uses.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { OnigScanner, OnigString, loadWASM } from "vscode-oniguruma";
import { INITIAL, Registry, parseRawGrammar } from "vscode-textmate";

const registry = new Registry({
  onigLib: loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(() => ({
    createOnigScanner: (patterns: string[]) => new OnigScanner(patterns),
    createOnigString: (text: string) => new OnigString(text),
  })),
  loadGrammar: async () => parseRawGrammar(readFileSync("belay.tmLanguage.json", "utf8"), "grammar.json"),
});

test("each piece gets its scope", async () => {
  const grammar = await registry.loadGrammar("source.belay");
  for (const [line, piece, scope] of [
    ["fact 峰值: int", "峰值", "variable.other.constant"],
    ["action `get-sum`(a: int)", "`get-sum`", "entity.name.function"],
    ["  timeout 30s; retry 3", "retry", "keyword.other"],
    ["  timeout 30s", "30s", "constant.numeric"],
    ["  type: string,", "type", "variable.other.property"],
    ['via file "a/{args.b}//{{"', "args", "variable.language"],
    ['via file "a/{args.b}//{{"', "{{", "constant.character.escape"],
    ['input a: string(/^["/]$/) // why', "// why", "comment.line"],
    ["  tags #billing", "#billing", "entity.name.tag"],
  ]) {
    const tokens = grammar?.tokenizeLine(line, INITIAL).tokens;
    const token = tokens?.find((each) => line.slice(each.startIndex, each.endIndex) === piece);
    assert.ok(token?.scopes.at(-1)?.startsWith(scope), `${piece} in ${line}: ${token?.scopes.join(" ")}`);
  }
});

test("no string stays open at the end of an example", async () => {
  const grammar = await registry.loadGrammar("source.belay");
  const files = readdirSync("../../examples", { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".agent"));
  assert.ok(grammar && files.length > 0);
  for (const file of files) {
    const lines = readFileSync(`../../examples/${file}`, "utf8").split("\n");
    let stack = INITIAL;
    for (const line of lines) stack = grammar.tokenizeLine(line, stack).ruleStack;
    assert.equal(stack.depth, 1, file);
  }
});
