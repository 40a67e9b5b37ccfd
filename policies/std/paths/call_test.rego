package paths_test

import data.belay.call.std.paths

rules(settings, path) := found if {
	asked := {"args": {"path": path}}
	found := {finding.rule | some finding in paths.deny} with input as asked with data.std.paths as settings
}

listed := {"arguments": ["path"], "allow": ["docs", "/srv/public/"], "except": ["docs/private"]}

test_paths_inside_a_folder_pass if {
	every value in [
		"docs",
		"./docs//a.md",
		"/srv/public/b",
		"docs/private-ish",
		"docs/a..b",
	] {
		rules(listed, value) == set()
	}
}

test_others_do_not if {
	every value in [
		"docs/../a",
		"../docs",
		"docs/private./a",
		"docs/PRIVAT~1/a",
		"docs-old/a",
		"/docs/a",
		"srv/public/a",
		"docs/./Private/a",
		"docs/%2e%2e/a",
		"docs/..\\a",
		["docs/a", "a"],
		7,
	] {
		rules(listed, value) == {"path_not_allowed"}
	}
}

test_a_dot_stands_for_every_relative_path if {
	rules({"arguments": ["path"], "allow": ["."]}, "a/b") == set()
	rules({"arguments": ["path"], "allow": ["."]}, "~/b") == {"path_not_allowed"}
	rules({"arguments": ["path"], "allow": ["."]}, "/b") == {"path_not_allowed"}
}

test_bad_settings_deny if {
	rules({"arguments": ["path"], "allow": ["docs"], "except": ["*.env"]}, "docs") == {"policy_error"}
	rules(null, "docs") == {"policy_error"}
}
