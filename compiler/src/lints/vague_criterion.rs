use belay_ir::{Expr, text};

use super::{About, Code, Example};
use crate::Severity;
use crate::analysis::Subject;

pub(super) const ABOUT: About = About {
    name: "vague-criterion",
    severity: Severity::Warning,
    can_be_allowed: true,
    summary: "A judged criterion rests on words that measure nothing.",
    why: "\
A judge scores \"fast\", \"high availability\" or \"性能好\" by its own taste, and differently from one day to the next. Say
what must be there, or give a number and let code compare it. A clause of the rubric that holds a figure is not
reported.",
    example: Example {
        agent: r#"
agent shop {
  fact design: string
  goal "Design a cache" { good: judge(design, "The cache is fast") >= 0.8 }
  /// Writes the design.
  action write(text: string) { effect read; via model; provides design = args.text }
}"#,
        rego: "",
        fault: "The cache is fast",
        mended: "The cache is fast enough to answer in 10 ms",
    },
};

const VAGUE: &[&str] = &[
    "acceptable",
    "adequate",
    "appropriate",
    "best",
    "better",
    "cheap",
    "cost effective",
    "decent",
    "easy",
    "efficient",
    "efficiently",
    "elegant",
    "excellent",
    "fast",
    "flexible",
    "good",
    "great",
    "high availability",
    "high performance",
    "high quality",
    "high throughput",
    "highly available",
    "inexpensive",
    "intuitive",
    "low cost",
    "low latency",
    "maintainable",
    "nice",
    "optimal",
    "performant",
    "performs well",
    "quick",
    "quickly",
    "reasonable",
    "reliable",
    "responsive",
    "robust",
    "satisfactory",
    "scalable",
    "scales well",
    "secure",
    "stable",
    "user friendly",
    "works well",
];

/// Chinese has no spaces, so these are looked for anywhere.
const VAGUE_IN_CHINESE: &[&str] = &[
    "性能好",
    "性能高",
    "性能优",
    "高性能",
    "高可用",
    "高并发",
    "高质量",
    "质量好",
    "质量高",
    "高效",
    "效果好",
    "体验好",
    "低延迟",
    "延迟低",
    "低成本",
    "成本低",
    "便宜",
    "快速",
    "速度快",
    "响应快",
    "够快",
    "很快",
    "尽快",
    "稳定",
    "可靠",
    "健壮",
    "可扩展",
    "易用",
    "好用",
    "合理",
    "合适",
    "良好",
    "优秀",
    "最佳",
    "最好",
    "最优",
    "很好",
    "较好",
    "够好",
    "不错",
    "友好",
];

const ASKS_FOR: &[&str] = &[
    "names ",
    "lists ",
    "mentions ",
    "quotes ",
    "cites ",
    "does not ",
    "列出",
    "写明",
    "提到",
    "引用",
    "不含",
    "不使用",
];

pub(super) fn check(subject: &Subject) {
    let checks = (0..subject.agent.checkpoints.len()).flat_map(|checkpoint| subject.checks(checkpoint));
    for criterion in subject.criteria().into_iter().chain(checks) {
        let mut words = Vec::new();
        criterion.expr.walk(&mut |part| {
            if let Expr::Judge(_, rubric) = part {
                words.extend(vague_words(&rubric_text(rubric)).into_iter().map(|word| format!("{word:?}")));
            }
        });
        if !words.is_empty() {
            let message =
                format!("{} rests on {}, which a judge cannot measure", criterion.title, text::list(words, 4));
            let help = "give a figure and compare it in code, or name what the text must contain";
            criterion.at.error(Code::VagueCriterion, criterion.span(), message, help);
        }
    }
}

/// What is filled in at run time counts as a figure.
fn rubric_text(rubric: &Expr) -> String {
    match rubric {
        Expr::Const(value) => value.to_text(),
        Expr::Text(parts) => parts.iter().map(rubric_text).collect(),
        _ => " 0 ".into(),
    }
}

fn vague_words(rubric: &str) -> Vec<&'static str> {
    let rubric = rubric.to_lowercase().replace(" and ", ";").replace(". ", ";");
    let unmeasured = rubric
        .split([',', ';', '\n', '，', '；', '。', '、', '且'])
        .filter(|clause| !clause.contains(|c: char| c.is_numeric()));
    // A clause that asks for something to be in the text, or not, can be checked whatever that is called.
    let unmeasured = unmeasured.filter(|clause| !ASKS_FOR.iter().any(|verb| clause.trim_start().starts_with(verb)));
    let mut found = Vec::new();
    for clause in unmeasured {
        let spaced = format!(" {} ", clause.replace(|c: char| !c.is_ascii_alphabetic(), " "));
        found.extend(VAGUE.iter().filter(|word| spaced.contains(&format!(" {word} "))));
        found.extend(VAGUE_IN_CHINESE.iter().filter(|word| clause.contains(**word)));
    }
    found
}
