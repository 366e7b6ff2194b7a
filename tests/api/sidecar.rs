//! A mock of the Agones sidecar on loopback, with the real one's rules for a counter.

use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpSocket;
use tokio::runtime::Runtime;

use phalanx_testkit::wait_until;

/// What the cluster knows of the server.
pub struct Pod {
    pub state: &'static str,
    pub address: &'static str,
    pub labels: Value,
    pub count: i64,
    pub capacity: i64,
    /// Every `POST` so far, such as `health`.
    pub calls: Vec<String>,
    /// How often the server has read its description.
    pub looks: usize,
    /// Whether the counter's routes fail.
    pub is_broken: bool,
}

impl Pod {
    pub fn times(&self, call: &str) -> usize {
        self.calls.iter().filter(|made| *made == call).count()
    }

    pub fn allocate(&mut self) {
        assert!(self.count < self.capacity);
        self.state = "Allocated";
        self.count += 1;
    }
}

type Shared = Arc<Mutex<Pod>>;

pub struct Sidecar {
    pub port: u16,
    pod: Shared,
    socket: Option<TcpSocket>,
    tokio: Runtime,
}

impl Sidecar {
    /// Its port refuses connections until it [comes up](Self::come_up).
    pub fn down() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        let pod = Pod {
            state: "Scheduled",
            address: "203.0.113.7",
            labels: json!({ "agones.dev/fleet": "phalanx" }),
            count: 0,
            capacity: 4,
            calls: Vec::new(),
            looks: 0,
            is_broken: false,
        };
        let mut tokio = tokio::runtime::Builder::new_multi_thread();
        Self {
            port: socket.local_addr().unwrap().port(),
            pod: Arc::new(Mutex::new(pod)),
            socket: Some(socket),
            tokio: tokio.worker_threads(1).enable_all().build().unwrap(),
        }
    }

    pub fn up() -> Self {
        let mut sidecar = Self::down();
        sidecar.come_up();
        sidecar
    }

    pub fn come_up(&mut self) {
        let _inside = self.tokio.enter();
        let listener = self.socket.take().unwrap().listen(16).unwrap();
        let router = Router::new()
            .route("/gameserver", get(describe))
            .route("/v1beta1/counters/rooms", get(counter).patch(update))
            .route("/{call}", post(call))
            .with_state(self.pod.clone());
        tokio::spawn(axum::serve(listener, router).into_future());
    }

    pub fn pod(&self) -> MutexGuard<'_, Pod> {
        self.pod.lock().unwrap()
    }

    pub fn wait_until(&self, what: &str, holds: impl Fn(&Pod) -> bool) {
        wait_until(what, || holds(&self.pod()));
    }

    /// Waits until the server has begun and ended two rounds.
    pub fn let_it_look(&self) {
        let looks = self.pod().looks;
        self.wait_until("further looks", |pod| pod.looks >= looks + 3);
    }
}

async fn describe(State(pod): State<Shared>) -> Json<Value> {
    let mut pod = pod.lock().unwrap();
    pod.looks += 1;
    let ports = json!([{ "name": "web", "port": 7002 }, { "name": "game", "port": 7001 }]);
    Json(json!({
        "object_meta": { "name": "phalanx-1", "labels": pod.labels, "annotations": {} },
        "status": { "state": pod.state, "address": pod.address, "ports": ports, "players": null },
    }))
}

async fn call(
    State(pod): State<Shared>,
    Path(call): Path<String>,
    Json(body): Json<Value>,
) -> Result<Json<Value>, StatusCode> {
    let mut pod = pod.lock().unwrap();
    pod.state = match &*call {
        _ if body != json!({}) => return Err(StatusCode::BAD_REQUEST),
        "health" => pod.state,
        "ready" => "Ready",
        "allocate" => "Allocated",
        "shutdown" => "Shutdown",
        _ => return Err(StatusCode::NOT_FOUND),
    };
    pod.calls.push(call);
    Ok(Json(body))
}

async fn counter(State(pod): State<Shared>) -> Result<Json<Value>, StatusCode> {
    let pod = pod.lock().unwrap();
    let count = pod.count.to_string();
    let capacity = pod.capacity.to_string();
    let counter = json!({ "name": "rooms", "count": count, "capacity": capacity });
    (!pod.is_broken)
        .then_some(Json(counter))
        .ok_or(StatusCode::INTERNAL_SERVER_ERROR)
}

/// Takes no `count`, which would overwrite allocations.
async fn update(
    State(shared): State<Shared>,
    Json(body): Json<Value>,
) -> Result<Json<Value>, StatusCode> {
    let number = |name: &str| body[name].as_str()?.parse::<i64>().ok();
    {
        let mut pod = shared.lock().unwrap();
        match (number("countDiff"), number("capacity")) {
            _ if pod.is_broken => {}
            (Some(change), None) if (0..=pod.capacity).contains(&(pod.count + change)) => {
                pod.count += change;
            }
            (None, Some(capacity @ 0..)) => {
                pod.capacity = capacity;
                pod.count = pod.count.min(capacity);
            }
            _ => return Err(StatusCode::BAD_REQUEST),
        }
    }
    counter(State(shared)).await
}
