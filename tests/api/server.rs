//! A server in a sandbox, and calls to its API. Every answer is held against the OpenAPI file.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::{HeaderMap, Request};

use crate::{SMALL, openapi};
use phalanx_testkit::{PATIENCE, Process, Sandbox, wait_for};

pub struct Server {
    pub process: Process,
    pub url: String,
    pub token: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
    /// Null if the body is no JSON.
    pub json: Value,
}

impl Answer {
    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text());
        self.json
    }

    #[track_caller]
    pub fn assert_refused(self, status: u16, code: &str, words: &str) {
        let error = &self.expect(status)["error"];
        let message = error["message"].as_str().unwrap();
        assert!(error["code"] == code && message.contains(words), "{error}");
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

/// A match that was created through the API.
pub struct Hosted {
    pub id: String,
    pub invites: Value,
}

impl Hosted {
    pub fn path(&self, rest: &str) -> String {
        format!("/v1/matches/{}{rest}", self.id)
    }

    pub fn seat(&self, player: usize) -> &str {
        self.invites["seats"][player].as_str().unwrap()
    }

    pub fn spectator(&self) -> &str {
        self.invites["spectator"].as_str().unwrap()
    }
}

impl Server {
    pub fn start(sandbox: &Sandbox, flags: &str) -> Self {
        Self::start_with(sandbox, flags, &[])
    }

    pub fn start_with(sandbox: &Sandbox, flags: &str, environment: &[(&str, &str)]) -> Self {
        Self::start_through(sandbox, &[], flags, environment)
    }

    /// For a sandbox whose program is a wrapper, which takes these arguments first.
    pub fn start_through(
        sandbox: &Sandbox,
        wrapper: &[&str],
        flags: &str,
        environment: &[(&str, &str)],
    ) -> Self {
        let line =
            format!("serve --json --listen 127.0.0.1:0 --api 127.0.0.1:0 --threads 1 {flags}");
        let arguments = Vec::from_iter(wrapper.iter().copied().chain(line.split_whitespace()));
        let mut process = sandbox.start_with(&arguments, environment);
        let url = process.wait_for_event("listening")["api"].clone();
        let kept = std::fs::read_to_string(sandbox.path("phalanx-data/api.token"));
        Self {
            process,
            url: url.as_str().unwrap().to_owned(),
            token: kept.unwrap_or_default().trim().to_owned(),
        }
    }

    /// Sends exactly these headers, and so no token unless it is among them.
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Answer {
        let config = Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .timeout_global(Some(PATIENCE));
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url));
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let agent = config.build().new_agent();
        let answer = match body {
            "" => agent.run(request.body(()).unwrap()),
            _ => agent.run(request.body(body).unwrap()),
        };
        let (head, mut body) = answer.unwrap().into_parts();
        let bytes = body.read_to_vec().unwrap();
        let answer = Answer {
            status: head.status.as_u16(),
            headers: head.headers,
            json: serde_json::from_slice(&bytes).unwrap_or_default(),
            bytes,
        };
        openapi::check_answer(method, path, &answer);
        answer
    }

    pub fn bearer(&self) -> String {
        format!("Bearer {}", self.token)
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, &[("Authorization", &self.bearer())], "")
    }

    pub fn post(&self, path: &str, body: impl ToString) -> Answer {
        let headers = [("Authorization", &*self.bearer())];
        self.send("POST", path, &headers, &body.to_string())
    }

    /// Creates a match of [`SMALL`] with these further fields.
    #[track_caller]
    pub fn create(&self, mut fields: Value) -> Hosted {
        fields["scenario_text"] = SMALL.into();
        let created = self.post("/v1/matches", fields).expect(201);
        Hosted {
            id: created["id"].as_str().unwrap().to_owned(),
            invites: created["invites"].clone(),
        }
    }

    /// Has bots play a short match to its end.
    pub fn play(&self) -> Hosted {
        let hosted = self.create(json!({ "ticks": 5, "bots": { "0": "wander", "1": "idle" } }));
        self.wait_until(&hosted, |status| status["state"] == "finished");
        hosted
    }

    pub fn wait_until(&self, hosted: &Hosted, condition: impl Fn(&Value) -> bool) -> Value {
        wait_for("a match's status", || {
            Some(self.get(&hosted.path("")).expect(200)).filter(&condition)
        })
    }

    /// The value of the sample with this name and these labels.
    pub fn metric(&self, sample: &str) -> Option<f64> {
        let page = self.send("GET", "/metrics", &[], "").text();
        let prefix = format!("phalanx_{sample} ");
        page.lines()
            .find_map(|line| line.strip_prefix(&prefix)?.parse().ok())
    }

    /// Sends a request until it is answered, and gives the whole answer. A crowded API hangs up on
    /// a caller that is slow to begin, as a test on a busy machine may be.
    pub fn insist(&self, method_and_path: &str, body: &str) -> String {
        let request = format!(
            "{method_and_path} HTTP/1.1\r\nConnection: close\r\nAuthorization: {}\r\n\
             Content-Length: {}\r\n\r\n{body}",
            self.bearer(),
            body.len()
        );
        wait_for("an answer", || {
            let mut answer = String::new();
            self.dial(&request).read_to_string(&mut answer).ok()?;
            (!answer.is_empty()).then_some(answer)
        })
    }

    /// A connection on which `start` has been sent.
    pub fn dial(&self, start: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(start.as_bytes()).unwrap();
        stream
    }
}

/// What arrives until it ends in `end`, or the connection does.
pub fn hear(stream: &mut TcpStream, end: &str) -> String {
    let mut heard = String::new();
    let mut byte = [0];
    while !heard.ends_with(end) && stream.read(&mut byte).unwrap() == 1 {
        heard.push(byte[0].into());
    }
    heard
}
