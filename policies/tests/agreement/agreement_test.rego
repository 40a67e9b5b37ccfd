# Where regorus by itself differs from OPA. Belay and `opa test` both run these.
package agreement_test

test_money_is_exact if {
	900.3 + 99.8 >= 1000.10
	0.1 + 0.2 == 0.3
	19.99 * 3 == 59.97
	4.35 * 100 == 435
	sum([0.1, 0.2, 0.3]) == 0.6
	(1 / 3) * 3 == 1
	round(-2.5) == -3
	1.0 == 1
	count({1.0, 1}) == 1
}

test_long_numbers_keep_every_digit if {
	9007199254740993 * 3 == 27021597764222979
	9007199254740993 != 9007199254740992
	100.00000000000000000001 > 100
	max([100.00000000000000000001, 101, 100]) == 101
	is_number(100.00000000000000000001)
	json.unmarshal("[100.00000000000000000001]")[0] > 100
}

test_a_minus_sign_binds_to_one_term if {
	x := 5
	xs := [2]
	[-x + 1, (2 * -x) + 1, -xs[0], -count(xs)] == [-4, -9, -2, -1]
	0 > -x
	x -1 * 2 == 3
	x-1.5e-1 == 4.85
}

test_classes_and_boundaries_are_ascii if {
	regex.match(`\b\d{16}\b`, "卡号6222020200112233请查收")
	regex.match(`\bpassword\b`, "我的password是这个")
	not regex.match(`^\d+$`, "１２３")
	not regex.match(`\w`, "中")
	not regex.match(`\s`, "\u3000")
	regex.match(`^\W\D\S$`, "中文字")
	regex.match(`^\p{Han}+\P{Han}$`, "中文a")
}

test_patterns_are_re2s if {
	regex.match(`[;&&|]`, "a&b")
	regex.match(`[a~~b]`, "~")
	regex.match(`[[]`, "[")
	regex.match(`a\>b`, "a>b")
	regex.match(`^[\w-.]+$`, "a-b.c")
	regex.match(`^\Q1+1\E$`, "1+1")
	regex.match(`\${.*}`, "${HOME}")
	regex.match(`^a{,2}$`, "a{,2}")
	regex.match(`\w{3}`, "abc")
	regex.match(`^.{0,1000}$`, "退款")
	regex.match(`\101\x42\x{43}`, "ABC")
	regex.replace("a1b22", `(?P<n>\d+)`, "<${n}>") == "a<1>b<22>"
	regex.split(`x*`, "axb") == ["a", "b"]
}

test_what_re2_refuses_is_not_valid if {
	every pattern in [`a**`, `(?!a)`, `(a)\1`, `a{1001}`, `\u4e00`, `(?x)a`, `[b-a]`, `\Z`, `[[:han:]]`] {
		not regex.is_valid(pattern)
	}
}

test_globs if {
	glob.match("**.pem", ["/"], "keys/live/site.pem")
	glob.match("**secret**", ["/"], "a/secret/b")
	not glob.match("*.pem", ["/"], "keys/site.pem")
	not glob.match("*", [], "a.b")
	glob.match("*", null, "a.b")
	glob.match("{a,b?}[!x]", ["/"], "bcd")
}

test_walk_may_be_assigned if {
	{path | [path, value] := walk({"a": ["private"]}); value == "private"} == {["a", 0]}
}

same(x, x) := true

test_a_repeated_parameter_asks_for_equal_arguments if {
	same(1, 1)
	not same(1, 2)
}

default closed := [name | name := data.closed[_]]

test_a_default_may_be_a_comprehension if closed == ["lyon"]

test_an_object_pattern_matches_the_whole_object if {
	[a | some {"a": a} in [{"a": 1}, {"a": 2, "b": 3}]] == [1]
}

not_over if not input.absent > 100

not_among if not "x" in input.absent

not_equal if not input.absent == 100

test_not_fails_if_an_operand_is_absent if {
	not not_over
	not not_among
	not_equal
}

names contains item.name if some item in [{"name": "a"}, {"name": "c"}, input.nameless]

test_an_undefined_head_drops_only_its_own_item if names == {"a", "c"} with input.nameless as {}

test_text_is_counted_and_cased_by_character if {
	count("👍👍") == 2
	indexof("退款a", "a") == 2
	lower("İΣ ΑΣ") == "iσ ασ"
	upper("ß") == "ß"
	split("退款", "") == ["退", "款"]
}

test_replacements_are_made_in_one_pass if {
	strings.replace_n({"a": "b", "b": "c"}, "ab") == "bc"
	strings.replace_n({"a": "1", "ab": "2", "": "_"}, "abc") == "_1_b_c_"
}

test_a_month_after_the_31st_runs_on if {
	january := time.parse_rfc3339_ns("2023-01-31T00:00:00Z")
	time.date(time.add_date(january, 0, 1, 0)) == [2023, 3, 3]
	time.date(time.add_date(january, -1, -2, -31)) == [2021, 10, 31]
}

test_a_mapped_address_is_its_ipv4_address if {
	net.cidr_contains("10.0.0.0/8", "::ffff:10.0.0.1")
	net.cidr_contains("::ffff:10.0.0.0/104", "10.0.0.1")
	not net.cidr_contains("::/0", "10.0.0.1")
	net.cidr_intersects("10.0.0.0/8", "10.1.0.0/16")
	net.cidr_merge(["10.0.0.0/9", "10.128.0.0/9"]) == {"10.0.0.0/8"}
}

test_template_strings if {
	amount := 5
	$"退款 {amount + 1} \{ {input.absent} {[1, "a", {2}]}" == `退款 6 { <undefined> [1, "a", {2}]`
	$`{$"<{amount}>"}\n` == `<5>\n`
}

test_hashes_tokens_and_patches if {
	crypto.md5("a") == "0cc175b9c0f1b6a831c399e269772661"
	startswith(crypto.sha1("a"), "86f7e437")
	startswith(crypto.sha256("a"), "ca978112")
	crypto.hmac.md5("", "") == "74e6f7298a9c2d168935f58c001bad88"
	io.jwt.decode("eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.AQ") == [{"alg": "none"}, {"sub": "a"}, "01"]
	json.patch({"a": 1}, [{"op": "add", "path": "/b", "value": 2}]) == {"a": 1, "b": 2}
	array.flatten([1, [2, [3]]]) == [1, 2, [3]]
	json.marshal({"a": "<"}) == `{"a":"\u003c"}`
}

test_types_sort_in_opas_order if sort([{1}, {"a": 1}, [1], "a", 1, true, null]) == [null, true, 1, "a", [1], {"a": 1}, {1}]

test_a_set_is_gone_through_in_that_order if {
	[key | {{1}, {"a": 1}}[key]] == [{"a": 1}, {1}]
	[item | some item in {{1}, {"a": 1}, 2, 1.00000000000000000001}] == [1.00000000000000000001, 2, {"a": 1}, {1}]
}

import data.numbers as late

test_an_import_may_follow_a_rule if late[0] == 1000

test_yaml_is_version_1_1 if {
	data.switches == [true, false, true, false, true, false, "yEs", "no", "on", null, null]
	data.numbers == [1000, 12, 12, 31, 3, 1000, 10.5, 0.5, 1, 9, 1, 3]
	data.texts == ["1:30", "2001-01-01", "_1", "12e456", "1.2.3"]
	data.keys == {"true": 1, "1.5": 2, "twice": 2}
	data.merged_last == {"p": 1, "q": 2}
	data.merged_first == {"p": 1, "q": 3, "r": 1}
	yaml.unmarshal("a: no") == {"a": false}
}
