package hosts_test

import data.belay.call.std.hosts

rules(settings, url) := found if {
	asked := {"args": {"url": url}}
	found := {finding.rule | some finding in hosts.deny} with input as asked with data.std.hosts as settings
}

listed := {"arguments": ["url"], "allow": ["example.com", "*.example.org"]}

test_listed_hosts_pass if {
	every value in [
		"https://example.com/a?b=c@d",
		"HTTP://Example.COM:8080",
		"a.b.example.org",
		["example.com"],
		null,
	] {
		rules(listed, value) == set()
	}
}

test_look_alikes_do_not if {
	every value in [
		"https://example.com.example.net",
		"https://example.com@example.net/",
		"https://example.net\\@example.com",
		"https://example.net/#example.com",
		"https://notexample.org",
		"https://example.org",
		"file://example.com/a",
		"https://example.com\n",
		["example.com", "example.net"],
		7,
		false,
	] {
		rules(listed, value) == {"host_not_allowed"}
	}
}

test_bad_settings_deny if {
	rules(null, "example.com") == {"policy_error"}
	rules({"arguments": ["url"], "allow": ["https://example.com"]}, "example.com") == {"policy_error"}
}
