//! The outcome of tests as JUnit XML, with a suite for each file.

use super::{Case, report};
use crate::terminal::xml;

pub(super) fn document(cases: &[Case]) -> String {
    let suite = |cases: &[Case]| {
        format!(
            "  <testsuite name=\"{}\" {}>\n{}  </testsuite>\n",
            xml(&cases[0].file),
            counts(cases),
            cases.iter().map(case).collect::<String>()
        )
    };
    let suites: String = cases.chunk_by(|one, other| one.file == other.file).map(suite).collect();
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n{suites}</testsuites>\n", counts(cases))
}

fn counts(cases: &[Case]) -> String {
    let failed = cases.iter().filter(|case| case.failure.is_some()).count();
    let time: f64 = cases.iter().map(|case| case.time.as_secs_f64()).sum();
    format!("tests=\"{}\" failures=\"{failed}\" errors=\"0\" time=\"{time:.3}\"", cases.len())
}

fn case(case: &Case) -> String {
    let head = format!(
        "    <testcase name=\"{}\" classname=\"{}\" time=\"{:.3}\"",
        xml(&case.name),
        xml(&case.file),
        case.time.as_secs_f64()
    );
    let Some(problem) = &case.failure else { return head + "/>\n" };
    let details = anstream::adapter::strip_str(&report::details(case, problem)).to_string();
    format!("{head}>\n      <failure message=\"{}\">{}</failure>\n    </testcase>\n", xml(&problem.why), xml(&details))
}
