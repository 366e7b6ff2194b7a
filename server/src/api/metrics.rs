//! The Prometheus metrics. Every label's value is a word of this program's own.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet, text};
use prometheus_client::metrics::MetricType::{Counter, Gauge, Histogram};
use prometheus_client::registry::Registry;

use super::ApiState;
use super::problem::{Code, Problem};
use crate::{Cause, Host, HostStats, WebServer};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Counts by the value of a label.
type Counts = BTreeMap<&'static str, u64>;

pub(super) async fn scrape(State(state): State<Arc<ApiState>>) -> Result<Response, Problem> {
    let work = state.run_blocking(|state| {
        let mut registry = Registry::with_prefix("phalanx");
        let mut body = String::new();
        registry.register_collector(Box::new(Metrics::of(&state.host)));
        text::encode(&mut body, &registry).map_err(|error| Problem::new(Code::Internal, error))?;
        Ok(([(header::CONTENT_TYPE, OPEN_METRICS)], body).into_response())
    });
    work.await
}

/// The values of all metrics at one moment.
#[derive(Debug)]
struct Metrics {
    stats: HostStats,
    ready: bool,
    undelivered: usize,
    certificate_expiry: Option<SystemTime>,
    /// The clients that lag, by cause.
    behind: Counts,
}

impl Metrics {
    fn of(host: &Host) -> Self {
        let causes = [Cause::Network, Cause::Processor, Cause::Server];
        let mut behind = Counts::from(causes.map(|cause| (cause.name(), 0)));
        let statuses = host.live().into_iter().filter_map(|info| info.status);
        let clients = statuses.flat_map(|status| status.clients);
        for cause in clients.filter_map(|client| client.cause) {
            *behind.entry(cause.name()).or_default() += 1;
        }
        Self {
            stats: host.stats(),
            ready: host.health().ready,
            undelivered: host.undelivered().len(),
            certificate_expiry: host.web_server().and_then(WebServer::certificate_expiry),
            behind,
        }
    }

    fn write_matches(&self, out: &mut Encoder) -> fmt::Result {
        let stats = &self.stats;
        let late = stats.late_ticks;
        let undelivered = self.undelivered as u64;
        out.gauge("ready", "1 if new matches are taken.", self.ready.into())?;
        out.gauges("matches", "Matches, by state.", "state", &stats.matches)?;
        out.tick_times(stats)?;
        out.counter("late_ticks", "Ticks that slowed their match down.", late)?;
        let help = "Matches that have been in one tick, or have been read, for seconds.";
        out.gauge("stuck_matches", help, stats.stuck_matches)?;
        let help = "Matches that were ended for their memory, or in a tick that did not finish.";
        out.counter("cut_short_matches", help, stats.cut_short_matches)?;
        let help = "The part of the memory budget that matches take.";
        out.gauge("memory_bytes", help, stats.memory_bytes)?;
        let help = "The memory budget.";
        out.gauge("memory_budget_bytes", help, stats.memory_budget_bytes)?;
        let help = "Times that a file began to fail.";
        out.counter("storage_errors", help, stats.storage_errors)?;
        let help = "Results and replays that the receiver refused as too large.";
        out.counter("webhook_refused", help, stats.refused_deliveries)?;
        out.gauge("webhook_pending", "Undelivered results.", undelivered)
    }

    fn write_clients(&self, out: &mut Encoder) -> fmt::Result {
        let stats = &self.stats;
        let network = &self.stats.network;
        out.gauge("clients", "Clients in a match.", stats.clients)?;
        out.gauges("clients_behind", "Clients that lag.", "cause", &self.behind)?;
        let help = "Open QUIC connections and WebSockets.";
        out.gauge("connections", help, network.connections)?;
        let help = "UDP payload and WebSocket frames sent.";
        out.counter("sent_bytes", help, network.sent_bytes)?;
        let help = "UDP payload and WebSocket frames received.";
        out.counter("received_bytes", help, network.received_bytes)?;
        out.counter("desyncs", "Desyncs of clients.", stats.desyncs)?;
        out.counter("snapshots", "Snapshots sent.", stats.snapshots)?;
        let help = "Bytes of snapshots sent.";
        out.counter("snapshot_bytes", help, stats.snapshot_bytes)
    }

    fn write_refusals(&self, out: &mut Encoder) -> fmt::Result {
        let stats = &self.stats;
        let kinds = [
            ("connection", &stats.network.refusals),
            ("client", &stats.dismissals),
            ("order", &stats.refused_orders),
            ("request", &stats.denials),
            ("match", &stats.refused_matches),
        ];
        let help = "What the server refused, and why.";
        let mut family = out.0.encode_descriptor("refusals", help, None, Counter)?;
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

impl Collector for Metrics {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        let mut out = Encoder(encoder);
        self.write_matches(&mut out)?;
        self.write_clients(&mut out)?;
        if let Some(expiry) = self.certificate_expiry {
            let time = expiry.duration_since(UNIX_EPOCH).unwrap_or_default();
            let help = "When the page's certificate expires, or 0 while there is none.";
            out.gauge("certificate_expiry_timestamp_seconds", help, time.as_secs())?;
        }
        self.write_refusals(&mut out)
    }
}

/// Writes metrics in the OpenMetrics text format.
struct Encoder<'a>(DescriptorEncoder<'a>);

impl Encoder<'_> {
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

    fn tick_times(&mut self, stats: &HostStats) -> fmt::Result {
        // The library makes the counts cumulative.
        let bucket = |&(bound, count): &(Duration, u64)| match bound {
            Duration::MAX => (f64::INFINITY, count),
            _ => (bound.as_secs_f64(), count),
        };
        let buckets: Vec<_> = stats.tick_times.iter().map(bucket).collect();
        let help = "Time to simulate a tick.";
        let sum = stats.tick_time.as_secs_f64();
        let mut encoder = self
            .0
            .encode_descriptor("tick_seconds", help, None, Histogram)?;
        encoder.encode_histogram::<NoLabelSet>(sum, stats.ticks, &buckets, None)
    }
}
