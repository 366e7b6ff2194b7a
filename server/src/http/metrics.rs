//! Health, readiness and Prometheus metrics. Every label's value is a word of this program's own.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet, text};
use prometheus_client::metrics::MetricType::{Counter, Gauge, Histogram};
use prometheus_client::registry::Registry;
use serde_json::json;

use super::Office;
use super::problem::{Code, Problem};
use crate::{Cause, Health, Host, HostStats, Site};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Counts = BTreeMap<&'static str, u64>;

pub(super) async fn health(State(office): State<Arc<Office>>) -> Result<Response, Problem> {
    probe(office, |health| health.alive).await
}

pub(super) async fn readiness(State(office): State<Arc<Office>>) -> Result<Response, Problem> {
    probe(office, |health| health.ready).await
}

async fn probe(office: Arc<Office>, passes: fn(&Health) -> bool) -> Result<Response, Problem> {
    let health = office.work(|office| Ok(office.host.health())).await?;
    let status = match passes(&health) {
        true => StatusCode::OK,
        false => StatusCode::SERVICE_UNAVAILABLE,
    };
    let body = json!({ "alive": health.alive, "ready": health.ready, "reason": health.reason });
    Ok((status, Json(body)).into_response())
}

pub(super) async fn scrape(State(office): State<Arc<Office>>) -> Result<Response, Problem> {
    let work = office.work(|office| {
        let mut registry = Registry::with_prefix("phalanx");
        let mut body = String::new();
        registry.register_collector(Box::new(Reading::of(&office.host)));
        text::encode(&mut body, &registry).map_err(|error| Problem::new(Code::Internal, error))?;
        Ok(([(header::CONTENT_TYPE, OPEN_METRICS)], body).into_response())
    });
    work.await
}

#[derive(Debug)]
struct Reading {
    figures: HostStats,
    ready: bool,
    undelivered: usize,
    certificate_expiry: Option<SystemTime>,
    /// By cause.
    behind: Counts,
}

impl Reading {
    fn of(host: &Host) -> Self {
        let causes = [Cause::Network, Cause::Processor, Cause::Server];
        let mut behind = Counts::from(causes.map(|cause| (cause.name(), 0)));
        let statuses = host.live().into_iter().filter_map(|info| info.status);
        for cause in statuses.flat_map(|it| it.clients).filter_map(|it| it.cause) {
            *behind.entry(cause.name()).or_default() += 1;
        }
        Self {
            figures: host.figures(),
            ready: host.health().ready,
            undelivered: host.undelivered().len(),
            certificate_expiry: host.site().and_then(Site::certificate_expiry),
            behind,
        }
    }
}

impl Collector for Reading {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        let mut page = Page(encoder);
        self.write_matches(&mut page)?;
        self.write_clients(&mut page)?;
        self.write_certificate(&mut page)?;
        self.write_refusals(&mut page)
    }
}

impl Reading {
    fn write_matches(&self, page: &mut Page) -> fmt::Result {
        let figures = &self.figures;
        let late = figures.late_ticks;
        let undelivered = self.undelivered as u64;
        page.gauge("ready", "1 if new matches are taken.", self.ready.into())?;
        page.gauges("matches", "Matches, by state.", "state", &figures.matches)?;
        page.tick_times(figures)?;
        page.counter("late_ticks", "Ticks that slowed their match down.", late)?;
        let help = "Matches that have been in one tick, or have been read, for seconds.";
        page.gauge("stuck_matches", help, figures.stuck_matches)?;
        let help = "Matches that were ended for their memory, or in a tick that did not finish.";
        page.counter("cut_short_matches", help, figures.cut_short_matches)?;
        let help = "The part of the memory budget that matches take.";
        page.gauge("memory_bytes", help, figures.memory_bytes)?;
        let help = "The memory budget.";
        page.gauge("memory_budget_bytes", help, figures.memory_budget_bytes)?;
        page.counter(
            "storage_errors",
            "Times that a file began to fail.",
            figures.storage_errors,
        )?;
        page.counter(
            "webhook_refused",
            "Results and replays that the receiver refused as too large.",
            figures.refused_deliveries,
        )?;
        page.gauge("webhook_pending", "Undelivered results.", undelivered)
    }

    fn write_clients(&self, page: &mut Page) -> fmt::Result {
        let figures = &self.figures;
        let network = &self.figures.network;
        page.gauge("clients", "Clients in a match.", figures.clients)?;
        page.gauges("clients_behind", "Clients that lag.", "cause", &self.behind)?;
        page.gauge(
            "connections",
            "Open QUIC connections and WebSockets.",
            network.connections,
        )?;
        page.counter(
            "sent_bytes",
            "UDP payload and WebSocket frames sent.",
            network.sent_bytes,
        )?;
        page.counter(
            "received_bytes",
            "UDP payload and WebSocket frames received.",
            network.received_bytes,
        )?;
        page.counter("desyncs", "Desyncs of clients.", figures.desyncs)?;
        page.counter("snapshots", "Snapshots sent.", figures.snapshots)?;
        page.counter(
            "snapshot_bytes",
            "Bytes of snapshots sent.",
            figures.snapshot_bytes,
        )
    }

    fn write_certificate(&self, page: &mut Page) -> fmt::Result {
        let Some(expiry) = self.certificate_expiry else {
            return Ok(());
        };
        page.gauge(
            "certificate_expiry_timestamp_seconds",
            "When the page's certificate expires, or 0 while there is none.",
            expiry
                .duration_since(UNIX_EPOCH)
                .map_or(0, |it| it.as_secs()),
        )
    }

    fn write_refusals(&self, page: &mut Page) -> fmt::Result {
        let figures = &self.figures;
        let kinds = [
            ("connection", &figures.network.refusals),
            ("client", &figures.dismissals),
            ("order", &figures.refused_orders),
            ("request", &figures.denials),
            ("match", &figures.refused_matches),
        ];
        let help = "What the server refused, and why.";
        let mut family = page.0.encode_descriptor("refusals", help, None, Counter)?;
        for (kind, counts) in kinds {
            for (reason, count) in counts {
                family
                    .encode_family(&[("kind", kind), ("reason", reason)])?
                    .encode_counter::<NoLabelSet, _, u64>(count, None)?;
            }
        }
        Ok(())
    }
}

struct Page<'a>(DescriptorEncoder<'a>);

impl Page<'_> {
    fn gauge(&mut self, name: &str, help: &str, value: u64) -> fmt::Result {
        self.0
            .encode_descriptor(name, help, None, Gauge)?
            .encode_gauge(&value)
    }

    fn counter(&mut self, name: &str, help: &str, value: u64) -> fmt::Result {
        self.0
            .encode_descriptor(name, help, None, Counter)?
            .encode_counter::<NoLabelSet, _, u64>(&value, None)
    }

    fn gauges(&mut self, name: &str, help: &str, label: &str, counts: &Counts) -> fmt::Result {
        let mut family = self.0.encode_descriptor(name, help, None, Gauge)?;
        counts.iter().try_for_each(|(value, count)| {
            family
                .encode_family(&[(label, *value)])?
                .encode_gauge(count)
        })
    }

    fn tick_times(&mut self, figures: &HostStats) -> fmt::Result {
        // The library sums the counts up.
        let bucket = |&(bound, count): &(Duration, u64)| match bound {
            Duration::MAX => (f64::INFINITY, count),
            _ => (bound.as_secs_f64(), count),
        };
        let buckets: Vec<_> = figures.tick_times.iter().map(bucket).collect();
        let help = "Time to simulate a tick.";
        let sum = figures.tick_time.as_secs_f64();
        let mut encoder = self
            .0
            .encode_descriptor("tick_seconds", help, None, Histogram)?;
        encoder.encode_histogram::<NoLabelSet>(sum, figures.ticks, &buckets, None)
    }
}
