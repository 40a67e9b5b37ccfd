//! Says what is wrong with an item that the grammar could only swallow.

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};

use crate::grammar::{Grammar, Rule};
use crate::{Help, Span, SyntaxError};

/// Each keyword that can start an item of a block, with a correct use of it.
type Forms = &'static [(&'static str, &'static str)];

const ACTION: &str = "action name(id: string) -> { total: int } { … }";
const TYPE: &str = "type Order = { id: string, paid: number }";
const ITEMS: Forms = &[
    ("belay", "belay 1"),
    ("import", "import \"shared.agent\""),
    ("type", TYPE),
    ("action", ACTION),
    ("agent", "agent name { … }"),
    ("test", "test \"What it shows\" for agent_name { … }"),
];
const TEST_LINES: Forms = &[
    ("given", "given budget = 900, service = \"orders\""),
    ("as", "as { id: \"ana\", roles: [\"manager\"] }"),
    ("at", "at \"2030-01-01T09:00:00+08:00\""),
    ("stub", "stub get_order => { paid: 40 }, or stub get_order fails \"timeout\""),
    ("answer", "answer ask_peak => 1000"),
    ("model", "model picks refund(amount: 40)"),
    ("user", "user says \"…\", or user corrects budget = 500"),
    ("wait", "wait 2h"),
    ("new", "new run"),
    ("approve", "approve"),
    ("reject", "reject"),
    ("outcome", "outcome done, or outcome not done"),
    ("expect", "expect finished, expect denied refund by cap, or expect called(refund) == 1"),
    ("against", "against any model"),
    ("always", "always called(refund) <= 1"),
];
const MEMBERS: Forms = &[
    ("instructions", "instructions \"…\""),
    ("model", "model small for judge, reply"),
    ("policy", "policy \"policies\""),
    ("input", "input budget: number \"Monthly limit\" = 100"),
    ("fact", "fact total: int \"What it means\" { expires 1h }"),
    ("let", "let peak = max(a, b)"),
    ("ledger", "ledger refunded: sum args.amount on refund per principal.id over 24h"),
    ("goal", "goal \"What to achieve\" { done: known(total) }"),
    ("output", "output { total: total }"),
    ("reply", "reply \"Explain the result\""),
    ("hard", "hard name \"Why\" on action: args.amount <= 100"),
    ("soft", "soft name \"Why\": total <= 3"),
    ("assume", "assume name \"Why\": total <= 3"),
    ("limits", "limits { rounds 30; time 10m }"),
    ("action", ACTION),
    ("type", TYPE),
    ("use", "use name, #tag"),
    ("filter", "filter { drop #tag when not known(customer) }"),
    ("memory", "memory { window 12 rounds; remember language per principal for 90d }"),
    ("plan", "plan { step name \"What it does\" { until known(total) } }"),
    ("research", "research question { needs 8 }"),
    ("checkpoint", "checkpoint name after step { fits: total <= 3 }"),
    ("on", "on action_failed(name) => rollback then interrupt"),
    ("supervise", "supervise every 5 rounds by small"),
];
const CLAUSES: Forms = &[
    ("tags", "tags #billing, #orders"),
    ("use_when", "use_when \"The customer was overcharged\""),
    ("avoid_when", "avoid_when \"They only ask for the price\""),
    ("example", "example \"Charged twice\" => { amount: 40 }"),
    ("counterexample", "counterexample \"Asks for the price\""),
    ("effect", "effect write idempotent"),
    ("untrusted", "untrusted"),
    ("requires", "requires known(order)"),
    ("via", "via http shop GET \"/orders/{args.id}\""),
    ("header", "header \"X-Tenant\" = args.tenant"),
    ("fails", "fails when starts_with(raw, \"Error\")"),
    ("provides", "provides total = result.total"),
    ("invalidates", "invalidates order"),
    ("timeout", "timeout 30s"),
    ("retry", "retry 3"),
    ("rate", "rate 5 per 1s"),
    ("fallback", "fallback other_action"),
    ("probe", "probe read_action"),
    ("undo", "undo cancel(id: result.id)"),
    ("poll", "poll every 10s for 30m until result.state == \"done\""),
    ("pages", "pages by cursor = result.next up to 100"),
];
const CRITERION: Forms = &[("", "name: total <= 3")];
const CHECK_PARTS: Forms = &[("else", "else rollback then interrupt \"Why\""), ("", "name: total <= 3")];
const FACT_PARTS: Forms = &[("expires", "expires 1h"), ("correctable", "correctable"), ("hidden", "hidden")];
const FILTERS: Forms = &[
    ("drop", "drop #tag, name when not known(customer)"),
    ("only", "only #tag when intent == \"refund\""),
    ("min_success", "min_success 50% over 20 calls"),
    ("recall", "recall 20"),
    ("shortlist", "shortlist 8 by small"),
];
const MEMORY_PARTS: Forms = &[("window", "window 12 rounds"), ("remember", "remember language per principal for 90d")];
const PLAN_PARTS: Forms =
    &[("why", "why \"Measure first\""), ("step", "step name \"What it does\" { until known(total) }")];
const STEP_PARTS: Forms =
    &[("using", "using name, #tag"), ("after", "after first, second"), ("until", "until known(total)")];

fn block(rule: Rule) -> (Rule, &'static str, Forms) {
    match rule {
        Rule::bad_member => (Rule::lone_member, "in an agent", MEMBERS),
        Rule::bad_clause => (Rule::lone_clause, "in an action", CLAUSES),
        Rule::bad_criterion => (Rule::lone_criterion, "in a goal", CRITERION),
        Rule::bad_fact_part => (Rule::lone_fact_part, "in a fact", FACT_PARTS),
        Rule::bad_limit => (Rule::lone_limit, "in `limits`", &[("", "rounds 30; tokens 200_000; time 10m")]),
        Rule::bad_filter => (Rule::lone_filter_rule, "in a filter", FILTERS),
        Rule::bad_memory => (Rule::lone_memory_part, "in `memory`", MEMORY_PARTS),
        Rule::bad_plan_part => (Rule::lone_plan_part, "in a plan", PLAN_PARTS),
        Rule::bad_step_part => (Rule::lone_step_part, "in a step", STEP_PARTS),
        Rule::bad_check_part => (Rule::lone_check_part, "in a checkpoint", CHECK_PARTS),
        Rule::bad_test_line => (Rule::lone_test_line, "in a test", TEST_LINES),
        _ => (Rule::lone_item, "at the top of a file", ITEMS),
    }
}

/// The keywords that can start a line in the block of this keyword, each with a use of it.
pub fn forms_in(keyword: &str) -> Forms {
    match keyword {
        "" => ITEMS,
        "agent" => MEMBERS,
        "action" => CLAUSES,
        "fact" => FACT_PARTS,
        "filter" => FILTERS,
        "memory" => MEMORY_PARTS,
        "plan" => PLAN_PARTS,
        "step" => STEP_PARTS,
        "checkpoint" => &CHECK_PARTS[..1],
        "test" => TEST_LINES,
        _ => &[],
    }
}

/// The word at the start of `text`, or else its first character.
pub(crate) fn first_word(text: &str) -> &str {
    let word = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    &text[..word.max(text.chars().next().map_or(0, char::len_utf8))]
}

/// `text` is what `rule` swallowed, and it starts at the offset `start`.
pub(crate) fn explain(rule: Rule, text: &str, start: usize) -> SyntaxError {
    let (lone, place, forms) = block(rule);
    let keyword = first_word(text);
    let at_keyword = Span::new(start, start + keyword.len());
    let Some((_, form)) = forms.iter().find(|(word, _)| *word == keyword || word.is_empty()) else {
        return stray(keyword, at_keyword, place, forms);
    };
    let (at, expected) = match Grammar::parse(lone, text) {
        Err(error) => {
            let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
            (at, if let ErrorVariant::ParsingError { positives, .. } = error.variant { positives } else { Vec::new() })
        }
        Ok(_) => (text.len(), Vec::new()),
    };
    let rest = text[at..].trim_start_matches([' ', '\t']);
    let found = first_word(rest);
    let at = start + text.len() - rest.len();
    let shown = if found.trim().is_empty() { "nothing".into() } else { format!("`{found}`") };
    let help = habit(rest, &expected).map_or_else(|| format!("it is written like this: {form}"), str::to_owned);
    SyntaxError::new(
        Span::new(at, at + found.trim().len()),
        format!("expected {}, found {shown}", wanted(&expected)),
        help,
    )
}

fn stray(word: &str, span: Span, place: &str, forms: Forms) -> SyntaxError {
    let message = format!("`{word}` cannot start a line {place}");
    let belongs = |forms: Forms| forms.iter().any(|(keyword, _)| *keyword == word);
    match word {
        "}" => SyntaxError::new(span, "this `}` closes nothing", "remove it, or look above for a missing `{`"),
        "#" => SyntaxError::new(span, message, "a comment starts with `//`"),
        _ if belongs(CLAUSES) => SyntaxError::new(span, message, "it belongs inside an action's braces"),
        _ if belongs(MEMBERS) => {
            SyntaxError::new(span, message, "it belongs directly inside an agent; is a `}` missing or extra above?")
        }
        _ if belongs(ITEMS) => {
            SyntaxError::new(span, message, "it belongs at the top of the file; is a `}` missing above?")
        }
        _ => SyntaxError {
            help: Help::OneOf(forms.iter().map(|(keyword, _)| *keyword).collect()),
            ..SyntaxError::new(span, message, "")
        },
    }
}

/// Fixes for what other languages teach.
fn habit(rest: &str, expected: &[Rule]) -> Option<&'static str> {
    let in_expression = expected.contains(&Rule::or);
    let fixes = [
        ("&&", true, "write `and`"),
        ("||", true, "write `or`"),
        ("!", !rest.starts_with("!="), "write `not`"),
        ("=", in_expression && !rest.starts_with("=>"), "write `==` to compare"),
        ("?", in_expression, "write `a if condition else b`"),
        ("%", in_expression, "write `mod(a, b)`"),
        ("'", true, "write strings between double quotes"),
        ("", expected.contains(&Rule::close_hole), "`{` starts an interpolation in a string; write `{{` for a brace"),
        (
            "",
            expected.contains(&Rule::close_quote),
            "close the string on this line, or use \"\"\"…\"\"\" for several lines",
        ),
    ];
    fixes.iter().find(|(start, applies, _)| *applies && rest.starts_with(start)).map(|(_, _, fix)| *fix)
}

fn wanted(expected: &[Rule]) -> String {
    // What may always follow an expression or a type is noise beside what must come.
    let in_expression = expected.contains(&Rule::or);
    let optional = |rule: &&Rule| {
        matches!(rule, Rule::k_prose)
            || (in_expression && matches!(rule, Rule::k_if | Rule::k_for | Rule::k_by | Rule::choice))
    };
    let starts_expression =
        expected.iter().any(|rule| matches!(rule, Rule::not | Rule::expr | Rule::plain | Rule::constant));
    let mut names: Vec<String> = Vec::new();
    for name in expected.iter().filter(|rule| !optional(rule)).filter_map(|rule| describe(*rule, starts_expression)) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    match names.split_last() {
        None => "the end of the line".into(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}

fn describe(rule: Rule, starts_expression: bool) -> Option<String> {
    use Rule as R;
    let fixed = match rule {
        R::duration | R::number | R::string | R::name | R::negate | R::long_open | R::regex if starts_expression => {
            "an expression"
        }
        R::expr | R::plain | R::not | R::constant | R::input_default => "an expression",
        R::name
        | R::call
        | R::assignment
        | R::target
        | R::entry
        | R::keyed
        | R::field
        | R::param
        | R::criterion
        | R::limit
        | R::setting => "a name",
        R::selection => "an action or a #tag",
        R::tag => "a #tag",
        R::ty => "a type",
        R::string | R::long_open => "a string",
        R::number => "a number",
        R::duration => "a duration like 30s",
        R::regex => "a /pattern/",
        R::range | R::dots => "a range like 1..=10",
        R::ladder => "`retry`, `replan`, `clarify`, `rollback` or `interrupt`",
        R::open_brace => "`{`",
        R::close_brace | R::close_hole => "`}`",
        R::open_paren => "`(`",
        R::close_paren => "`)`",
        R::open_bracket => "`[`",
        R::close_bracket => "`]`",
        R::close_angle => "`>`",
        R::close_quote => "`\"`",
        R::close_long => "`\"\"\"`",
        R::colon => "`:`",
        R::comma => "`,`",
        R::equals => "`=`",
        R::arrow => "`->`",
        R::fat_arrow => "`=>`",
        R::EOI => "the end of the line",
        _ => return format!("{rule:?}").strip_prefix("k_").map(|keyword| format!("`{keyword}`")),
    };
    Some(fixed.into())
}
