//! `--acme` against Pebble, a test authority, on loopback. `.ci/acme` installs that and runs this.

use std::net::{Ipv6Addr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::{io, thread};

use serde_json::{Value, json};
use ureq::Agent;

use phalanx_testkit::https::agent_that_trusts;
use phalanx_testkit::{Process, Sandbox, wait_for, wait_until};

/// An authority that checks its challenges on `challenge_port` of `localhost`.
struct Pebble {
    process: Child,
    port: u16,
}

impl Pebble {
    /// Writes its root certificate to `root.pem`.
    fn start(sandbox: &Sandbox, challenge_port: u16, certificate_seconds: u32) -> Self {
        let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        sandbox.write("pebble.pem", own.cert.pem());
        sandbox.write("pebble.key", own.signing_key.serialize_pem());
        // Pebble cannot tell which port it was given for port 0.
        let [port, management] = [(); 2].map(|()| listen()).map(|it| port_of(&it));
        let config = json!({ "pebble": {
            "listenAddress": format!("127.0.0.1:{port}"),
            "managementListenAddress": format!("127.0.0.1:{management}"),
            "certificate": "pebble.pem",
            "privateKey": "pebble.key",
            "tlsPort": challenge_port,
            "certificateValidityPeriod": certificate_seconds,
        }});
        sandbox.write("pebble.json", config.to_string());
        let process = Command::new("pebble")
            .args(["-config", "pebble.json"])
            .envs([("PEBBLE_VA_NOSLEEP", "1"), ("PEBBLE_WFE_NONCEREJECT", "0")])
            .current_dir(sandbox.path(""))
            .stdout(Stdio::null())
            .spawn()
            .expect("`pebble` is on the PATH");
        let pebble = Self { process, port };
        let agent = agent_that_trusts(&sandbox.read("pebble.pem"));
        let get = |port, path| fetch(&agent, &format!("https://127.0.0.1:{port}{path}"));
        sandbox.write(
            "root.pem",
            wait_for("Pebble", || get(management, "/roots/0")),
        );
        wait_for("its directory", || get(port, "/dir"));
        pebble
    }
}

impl Drop for Pebble {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn listen() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").unwrap()
}

/// One port on each address of `localhost`, since systems differ in which they try.
fn listen_on_localhost() -> Vec<TcpListener> {
    let first = listen();
    let second = TcpListener::bind((Ipv6Addr::LOCALHOST, port_of(&first)));
    [first].into_iter().chain(second).collect()
}

fn port_of(listener: &TcpListener) -> u16 {
    listener.local_addr().unwrap().port()
}

fn fetch(agent: &Agent, url: &str) -> Option<String> {
    agent.get(url).call().ok()?.body_mut().read_to_string().ok()
}

fn forward(listener: &TcpListener, address: &str) -> io::Result<()> {
    loop {
        let (outer, _) = listener.accept()?;
        let inner = TcpStream::connect(address)?;
        for (from, to) in [(&outer, &inner), (&inner, &outer)] {
            let mut from = from.try_clone()?;
            let mut to = to.try_clone()?;
            thread::spawn(move || io::copy(&mut from, &mut to));
        }
    }
}

struct Server {
    process: Process,
    listening: Value,
}

impl Server {
    fn start(sandbox: &Sandbox, authority_port: u16) -> Self {
        let line = format!(
            "march --ticks 3 --api 127.0.0.1:0 --http 127.0.0.1:0 --public-address localhost \
             --acme --acme-directory https://127.0.0.1:{authority_port}/dir --acme-ca-file pebble.pem"
        );
        let (process, listening) = sandbox.serve_at("127.0.0.1:0", &line);
        Self { process, listening }
    }

    fn said(&self, field: &str) -> &str {
        self.listening[field].as_str().unwrap()
    }

    /// Passes the connections of `public` on to the page, as a published port 443 does.
    fn publish_at(&self, public: Vec<TcpListener>) {
        for listener in public {
            let page = self.said("http_address").to_owned();
            thread::spawn(move || forward(&listener, &page));
        }
    }

    /// The page's URL on the port that it is bound to.
    fn page(&self) -> String {
        let address = self.said("http_address").replace("127.0.0.1", "localhost");
        format!("https://{address}")
    }

    fn certificates(&self) -> usize {
        self.process.log().matches("got a certificate").count()
    }
}

#[test]
fn a_link_works_with_an_issued_certificate_which_outlives_a_restart() {
    let sandbox = Sandbox::new();
    let public = listen_on_localhost();
    let pebble = Pebble::start(&sandbox, port_of(&public[0]), 90 * 24 * 3600);
    let server = Server::start(&sandbox, pebble.port);
    server.publish_at(public);
    server.process.wait_for_log("got a certificate");
    let token = server.said("link").strip_prefix("https://localhost/#");
    let link = format!("{}/#{}", server.page(), token.unwrap());
    let join = format!("join {link} --ca-file root.pem");
    sandbox.run(&join).summary(0);

    let gone = pebble.port;
    drop(pebble);
    drop(server);
    let restarted = Server::start(&sandbox, gone);
    let browser = agent_that_trusts(&sandbox.read("root.pem"));
    assert!(fetch(&browser, &restarted.page()).is_some());
    assert!(!restarted.process.log().contains("certificate"));
}

#[test]
fn a_certificate_is_renewed_while_the_server_runs() {
    let sandbox = Sandbox::new();
    let public = listen_on_localhost();
    let pebble = Pebble::start(&sandbox, port_of(&public[0]), 15);
    let server = Server::start(&sandbox, pebble.port);
    server.publish_at(public);
    // By the third, the first has expired.
    wait_until("two renewals", || server.certificates() >= 3);
    let browser = agent_that_trusts(&sandbox.read("root.pem"));
    wait_for("the page", || fetch(&browser, &server.page()));
}

#[test]
fn a_challenge_that_does_not_arrive_is_logged_and_invites_still_work() {
    let sandbox = Sandbox::new();
    let elsewhere = listen_on_localhost();
    let pebble = Pebble::start(&sandbox, port_of(&elsewhere[0]), 3600);
    for listener in elsewhere {
        thread::spawn(move || listener.incoming().for_each(drop));
    }
    let server = Server::start(&sandbox, pebble.port);
    server.process.wait_for_log("port 443 of localhost");
    let log = server.process.log();
    assert!(log.contains("urn:ietf:params:acme:error"), "{log}");
    let join = format!("join {}", server.said("invite"));
    sandbox.run(&join).summary(0);
}
