package secrets_test

import data.belay.call.std.secrets

rules(settings, text) := found if {
	asked := {"action": {"name": "refund", "effect": "irreversible", "tags": ["billing"]}, "args": {"notes": [{"text": text}]}}
	found := {finding.rule | some finding in secrets.deny} with input as asked with data.std.secrets as settings
}

# Put together here, so that no scanner takes this file for a leak.
key := concat("", ["sk", "-", "0123456789abcdef0123"])

test_a_secret_is_found_at_any_depth if {
	every text in [key, concat("", ["one\n", key]), concat("", ["密钥", key]), "db://:made-up@host/x"] {
		rules({}, text) == {"secret_in_arguments"}
	}
}

test_ordinary_text_passes if {
	every text in ["/sk-hynix-reports-a-record-quarter", "https://example.com:8080?a@b", "ana@example.com"] {
		rules({}, text) == set()
	}
}

test_settings_add_patterns_and_take_actions_out if {
	rules({"patterns": [`^ACME="[0-9]+"$`]}, `ACME="7"`) == {"secret_in_arguments"}
	rules({"except": ["#billing"]}, key) == set()
}

test_a_result_is_withheld if {
	asked := {"action": {"name": "refund", "effect": "irreversible", "tags": ["billing"]}, "result": {"key": key}}
	count(data.belay.result.std.secrets.deny) == 1 with input as asked
}

test_bad_settings_deny if {
	rules({"patterns": ["("]}, "a") == {"policy_error"}
}
