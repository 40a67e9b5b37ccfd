//! Prometheus metrics. Every label is a name from an agent or the configuration, and none comes from a request.

use std::collections::HashSet;
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, PoisonError};

use belay_runtime::internal::{Span, Work};
use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Metric, Registry};

/// In seconds.
const BUCKETS: [f64; 9] = [0.005, 0.025, 0.1, 0.5, 1.0, 5.0, 15.0, 60.0, 300.0];
/// Reloads can bring new names without end, and those beyond this are counted with no labels.
const MOST_LABEL_SETS: usize = 6000;

type Labels = Vec<(&'static str, String)>;

pub(crate) struct Metrics {
    registry: Registry,
    label_sets: Mutex<HashSet<Labels>>,
    run_duration: Family<Labels, Histogram>,
    action_duration: Family<Labels, Histogram>,
    model_duration: Family<Labels, Histogram>,
    model_tokens: Family<Labels, Counter>,
    model_cost: Family<Labels, Counter<f64, AtomicU64>>,
    pub(crate) decisions: Family<[(&'static str, &'static str); 2], Counter>,
    pub(crate) policy_activations: Counter,
    pub(crate) policy_failures: Counter,
    pub(crate) policy_stale: Gauge,
    pub(crate) policy_pinned: Gauge,
    pub(crate) shadow_differences: Counter,
    pub(crate) shadow_skipped: Counter,
    pub(crate) active_runs: Gauge,
    pub(crate) stalled_runs: Gauge,
}

fn register<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

fn plain<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    register(registry, name, help, M::default())
}

fn durations(registry: &mut Registry, name: &str, help: &str) -> Family<Labels, Histogram> {
    register(registry, name, help, Family::new_with_constructor((|| Histogram::new(BUCKETS)) as fn() -> Histogram))
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let mut registry = Registry::with_prefix("belay");
        let all = &mut registry;
        Self {
            run_duration: durations(
                all,
                "run_duration_seconds",
                "Time from a run's start or resumption until it stops",
            ),
            action_duration: durations(all, "action_duration_seconds", "Time of each attempt at an action"),
            model_duration: durations(all, "model_duration_seconds", "Time of each model call"),
            model_tokens: plain(all, "model_tokens", "Tokens of model calls"),
            model_cost: plain(all, "model_cost", "Cost of model calls, by the profile's prices"),
            decisions: plain(all, "decisions", "Decisions of the Rego gate"),
            policy_activations: plain(all, "policy_activations", "Revisions that came into force"),
            policy_failures: plain(all, "policy_failures", "Reloads that were refused"),
            policy_stale: plain(all, "policy_stale", "1 if what is at the source was refused"),
            policy_pinned: plain(all, "policy_pinned", "1 if a revision is pinned"),
            shadow_differences: plain(all, "shadow_differences", "Decisions that the shadow would make otherwise"),
            shadow_skipped: plain(all, "shadow_skipped", "Decisions that the shadow was too slow for"),
            active_runs: plain(all, "active_runs", "Runs that this process is driving"),
            stalled_runs: plain(all, "stalled_runs", "Served runs in the store that have work to do and no driver"),
            label_sets: Mutex::default(),
            registry,
        }
    }

    fn series<M: Clone>(&self, family: &Family<Labels, M>, labels: &[(&'static str, &str)]) -> M {
        let mut labels: Labels = labels.iter().map(|(name, value)| (*name, (*value).to_owned())).collect();
        let mut known = self.label_sets.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains(&labels) {
            if known.len() >= MOST_LABEL_SETS {
                labels.clear();
            }
            known.insert(labels.clone());
        }
        family.get_or_create_owned(&labels)
    }

    pub(crate) fn count(&self, span: &Span) {
        let seconds = span.end.since(span.start).to_std().as_secs_f64();
        let agent = ("agent", &*span.agent);
        let outcome = ("outcome", span.outcome);
        match &span.work {
            Work::Agent { is_main: false } => {}
            Work::Agent { .. } => self.series(&self.run_duration, &[agent, ("status", span.outcome)]).observe(seconds),
            Work::Action { name, .. } => {
                self.series(&self.action_duration, &[agent, ("action", name), outcome]).observe(seconds);
            }
            Work::Model { profile, purpose, input, output, cost } => {
                let profile = ("profile", &**profile);
                self.series(&self.model_duration, &[profile, ("purpose", purpose.name()), outcome]).observe(seconds);
                self.series(&self.model_cost, &[profile]).inc_by(*cost);
                self.series(&self.model_tokens, &[profile, ("kind", "input")]).inc_by(*input);
                self.series(&self.model_tokens, &[profile, ("kind", "output")]).inc_by(*output);
            }
        }
    }

    /// In the text format.
    pub(crate) fn render(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        prometheus_text::encode(&mut text, &self.registry).ok();
        text
    }
}
