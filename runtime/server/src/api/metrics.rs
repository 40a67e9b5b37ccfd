//! Prometheus metrics. No label comes from a request, so their number is bounded.

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;

use super::Served;

/// Read the metrics, in Prometheus's text format
#[utoipa::path(get, path = "/metrics", responses((status = 200, description = "The metrics", body = String)))]
pub(super) async fn metrics(State(service): State<Served>) -> impl IntoResponse {
    let (counts, (reload, _)) = (service.counts(), service.live().reports());
    let decisions = counts.decisions.iter().flat_map(|(stage, verdicts)| {
        verdicts.iter().map(move |(verdict, count)| (format!("{{stage=\"{stage}\",verdict=\"{verdict}\"}}"), *count))
    });
    let plain = |value: u64| vec![(String::new(), value)];
    let families = [
        ("decisions_total", "Decisions of the Rego gate.", decisions.collect()),
        ("policy_activations_total", "Revisions that came into force.", plain(reload.activations)),
        ("policy_failures_total", "Reloads that were refused.", plain(reload.failures)),
        ("policy_stale", "1 if what is at the source is not in force.", plain(reload.last_error.is_some().into())),
        (
            "shadow_differences_total",
            "Decisions that the shadow would make otherwise.",
            plain(counts.shadow_differences.values().sum()),
        ),
        ("shadow_skipped_total", "Decisions that the shadow was too slow for.", plain(counts.shadow_skipped)),
        ("active_runs", "Runs that this process is driving.", plain(service.active_runs() as u64)),
    ];
    let family = |(name, help, samples): (&str, &str, Vec<(String, u64)>)| {
        let samples: String = samples.iter().map(|(labels, value)| format!("belay_{name}{labels} {value}\n")).collect();
        format!(
            "# HELP belay_{name} {help}\n# TYPE belay_{name} {}\n{samples}",
            if name.ends_with("_total") { "counter" } else { "gauge" }
        )
    };
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], families.map(family).concat() + &service.metrics().render())
}
