//! A webhook's receiver on loopback, which keeps what it is sent and answers as it is told.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::{ServerConfig, ServerConnection, StreamOwned};

use phalanx_testkit::wait_for;

#[derive(Clone, Debug)]
pub struct Post {
    pub line: String,
    /// By lowercase name.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Post {
    pub fn is(&self, id: &str, event: &str) -> bool {
        self.headers["phalanx-match"] == id && self.headers["phalanx-event"] == event
    }
}

/// From the posts so far, the last being the new one, to a status with any headers, or to silence.
type Policy = dyn Fn(&[Post]) -> Option<String> + Send + Sync;

pub struct Receiver {
    pub port: u16,
    posts: Arc<Mutex<Vec<Post>>>,
}

impl Receiver {
    pub fn start(
        tls: Option<ServerConfig>,
        policy: impl Fn(&[Post]) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let receiver = Self {
            port: listener.local_addr().unwrap().port(),
            posts: Arc::default(),
        };
        let posts = receiver.posts.clone();
        let policy = Arc::new(policy);
        let tls = tls.map(Arc::new);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let posts = posts.clone();
                let policy = policy.clone();
                let tls = tls.clone();
                thread::spawn(move || match tls.map(ServerConnection::new) {
                    Some(tls) => answer(StreamOwned::new(tls.unwrap(), stream), &posts, &*policy),
                    None => answer(stream, &posts, &*policy),
                });
            }
        });
        receiver
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/hook?key=private", self.port)
    }

    pub fn posts(&self) -> Vec<Post> {
        self.posts.lock().unwrap().clone()
    }

    /// Waits until this event of this match has come at least `times` times.
    pub fn wait_for(&self, id: &str, event: &str, times: usize) -> Vec<Post> {
        wait_for(event, || {
            let mut posts = self.posts();
            posts.retain(|post| post.is(id, event));
            (posts.len() >= times).then_some(posts)
        })
    }
}

fn answer(stream: impl Read + Write, posts: &Mutex<Vec<Post>>, policy: &Policy) -> Option<()> {
    let mut stream = BufReader::new(stream);
    let mut lines = stream.by_ref().lines().map_while(Result::ok);
    let line = lines.next()?;
    let header = |line: String| {
        let (name, value) = line.split_once(": ")?;
        Some((name.to_lowercase(), value.to_owned()))
    };
    let headers: BTreeMap<_, _> = lines.map_while(header).collect();
    let mut body = vec![
        0;
        headers
            .get("content-length")
            .map_or(0, |it| it.parse().unwrap())
    ];
    stream.read_exact(&mut body).ok()?;
    let verdict = {
        let mut posts = posts.lock().unwrap();
        posts.push(Post {
            line,
            headers,
            body,
        });
        policy(&posts)
    };
    if let Some(status) = verdict {
        let head = format!("HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        stream.get_mut().write_all(head.as_bytes()).ok()?;
        stream.get_mut().flush().ok()?;
    }
    stream.read_to_end(&mut Vec::new()).ok().map(drop)
}
