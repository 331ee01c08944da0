//! `/metrics`, `/healthz` and `/readyz`.

use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use notepulse::kafka::Control;
use notepulse::metrics::Metrics;

pub fn routes(metrics: Metrics, controls: Vec<Control>, longest_stall: Duration) -> Router {
    let answer = |is_good, bad| if is_good { (StatusCode::OK, "ok\n") } else { (StatusCode::SERVICE_UNAVAILABLE, bad) };
    let watched = controls.clone();
    let is_alive = move || watched.iter().all(|control| control.stalled_for() < longest_stall);
    let is_ready = move || controls.iter().all(Control::is_ready);
    Router::new()
        .route("/metrics", get(async move || ([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], metrics.render())))
        .route("/healthz", get(async move || answer(is_alive(), "a loop is stuck\n")))
        .route("/readyz", get(async move || answer(is_ready(), "not connected, in the groups and restored\n")))
}
