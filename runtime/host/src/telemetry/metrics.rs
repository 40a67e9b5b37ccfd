//! Prometheus metrics of runs, model calls and actions. Every label is a name from an agent or the configuration.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

use super::spans::{Span, Work};

/// In seconds.
const BUCKETS: [f64; 9] = [0.005, 0.025, 0.1, 0.5, 1.0, 5.0, 15.0, 60.0, 300.0];
/// For one family. Reloads can bring new names without end, and those beyond it are counted with no labels.
const MOST_SERIES: usize = 2000;

#[derive(Default)]
pub struct Metrics(Mutex<BTreeMap<Family, BTreeMap<String, Series>>>);

/// Its name and its help. One whose name ends in `_seconds` is a histogram, and the rest are counters.
type Family = (&'static str, &'static str);

#[derive(Default)]
struct Series {
    sum: f64,
    count: u64,
    buckets: [u64; BUCKETS.len()],
}

impl Metrics {
    pub(super) fn add(&self, span: &Span) {
        let (seconds, outcome) = (span.end.since(span.start).to_std().as_secs_f64(), ("outcome", span.outcome));
        match &span.work {
            Work::Agent { is_main: false } => {}
            Work::Agent { .. } => {
                let labels = [("agent", &*span.agent), ("status", span.outcome)];
                self.observe(
                    ("run_duration_seconds", "Time from a run's start or resumption until it stops."),
                    &labels,
                    seconds,
                );
            }
            Work::Action { name, .. } => {
                self.observe(
                    ("action_duration_seconds", "Time of each attempt at an action."),
                    &[("agent", &span.agent), ("action", name), outcome],
                    seconds,
                );
            }
            Work::Model { profile, purpose, input, output, cost } => {
                let profile = ("profile", &**profile);
                self.observe(
                    ("model_duration_seconds", "Time of each model call."),
                    &[profile, ("purpose", purpose.name()), outcome],
                    seconds,
                );
                self.observe(("model_cost_total", "Cost of model calls, by the profile's prices."), &[profile], *cost);
                for (kind, tokens) in [("input", input), ("output", output)] {
                    self.observe(
                        ("model_tokens_total", "Tokens of model calls."),
                        &[profile, ("kind", kind)],
                        *tokens as f64,
                    );
                }
            }
        }
    }

    fn observe(&self, family: Family, labels: &[(&str, &str)], value: f64) {
        let label = |(name, value): &(&str, &str)| {
            format!("{name}=\"{}\",", value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
        };
        let (labels, mut all) =
            (labels.iter().map(label).collect::<String>(), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let family = all.entry(family).or_default();
        let labels = if family.len() < MOST_SERIES || family.contains_key(&labels) { labels } else { String::new() };
        let series = family.entry(labels).or_default();
        (series.sum, series.count) = (series.sum + value, series.count + 1);
        series.buckets.iter_mut().zip(BUCKETS).for_each(|(count, bound)| *count += u64::from(value <= bound));
    }

    /// In the text format.
    pub fn render(&self) -> String {
        let mut text = String::new();
        for ((name, help), family) in self.0.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            let is_histogram = name.ends_with("_seconds");
            writeln!(
                text,
                "# HELP belay_{name} {help}\n# TYPE belay_{name} {}",
                if is_histogram { "histogram" } else { "counter" }
            )
            .ok();
            for (labels, Series { sum, count, buckets }) in family {
                let bare = labels.trim_end_matches(',');
                if !is_histogram {
                    writeln!(text, "belay_{name}{{{bare}}} {sum}").ok();
                    continue;
                }
                for (bound, count) in BUCKETS.iter().map(f64::to_string).zip(buckets).chain([("+Inf".into(), count)]) {
                    writeln!(text, "belay_{name}_bucket{{{labels}le=\"{bound}\"}} {count}").ok();
                }
                writeln!(text, "belay_{name}_sum{{{bare}}} {sum}\nbelay_{name}_count{{{bare}}} {count}").ok();
            }
        }
        text
    }
}
