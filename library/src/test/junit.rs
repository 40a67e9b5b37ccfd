//! The outcome of tests as JUnit XML, with a suite for each file.

use std::time::Duration;

use crate::style::{without_colour, xml};

/// A test, or a line that was to be proved.
pub(crate) struct Case<'a> {
    pub(crate) name: String,
    pub(crate) file: &'a str,
    pub(crate) time: Duration,
    /// Why it failed, in short and in full.
    pub(crate) failure: Option<(&'a str, String)>,
}

pub(crate) fn document(tests: &[Case]) -> String {
    let mut document = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n", counts(tests));
    for suite in tests.chunk_by(|one, other| one.file == other.file) {
        document += &format!("  <testsuite name=\"{}\" {}>\n", xml(suite[0].file), counts(suite));
        for test in suite {
            document += &testcase(test);
        }
        document += "  </testsuite>\n";
    }
    document + "</testsuites>\n"
}

fn counts(tests: &[Case]) -> String {
    let failed = tests.iter().filter(|test| test.failure.is_some()).count();
    let time: f64 = tests.iter().map(|test| test.time.as_secs_f64()).sum();
    format!("tests=\"{}\" failures=\"{failed}\" errors=\"0\" time=\"{time:.3}\"", tests.len())
}

fn testcase(test: &Case) -> String {
    let head = format!(
        "    <testcase name=\"{}\" classname=\"{}\" time=\"{:.3}\"",
        xml(&test.name),
        xml(test.file),
        test.time.as_secs_f64()
    );
    let Some((why, details)) = &test.failure else { return head + "/>\n" };
    let details = without_colour(details);
    format!("{head}>\n      <failure message=\"{}\">{}</failure>\n    </testcase>\n", xml(why), xml(&details))
}
