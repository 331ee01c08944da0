//! `/metrics`, `/healthz` and `/readyz`.

use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use notepulse::kafka::Control;
use notepulse::metrics::Metrics;

pub fn routes(metrics: Metrics, control: Control, longest_stall: Duration) -> Router {
    let answer = |is_good, bad| if is_good { (StatusCode::OK, "ok\n") } else { (StatusCode::SERVICE_UNAVAILABLE, bad) };
    let watched = control.clone();
    Router::new()
        .route("/metrics", get(async move || ([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], metrics.render())))
        .route("/healthz", get(async move || answer(watched.stalled_for() < longest_stall, "the loop is stuck\n")))
        .route("/readyz", get(async move || answer(control.is_ready(), "not connected and in the consumer group\n")))
}
