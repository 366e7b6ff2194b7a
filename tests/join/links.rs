//! Joining by a link, over a WebSocket.

use std::net::TcpListener;
use std::thread;

use phalanx_protocol::{Encoding, ServerMessage};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use tokio_tungstenite::tungstenite::{Message, accept};

use crate::{Hosted, true_ticks};
use phalanx_testkit::Sandbox;

#[test]
fn every_mode_plays_by_link_and_a_desync_is_diagnosed_over_it() {
    let sandbox = Sandbox::new();
    let hosted = Hosted::open(&sandbox, "duel --ticks 90 --once");
    let clients = [
        "--mode watch --hashes watcher",
        "--mode thin --bot rush --hashes thin",
        "--bot wander --corrupt 17",
    ]
    .map(|flags| sandbox.join(hosted.said("link"), flags));
    let server = hosted.server.wait();
    let served = server.summary(0);
    let [_, thin, replica] = clients.map(|client| {
        let summary = client.wait().summary(0);
        assert_eq!(summary["hash"], served["hash"]);
        assert!(summary["received_bytes"].as_u64() > Some(500));
        summary
    });
    let truth = sandbox.truth(&served);
    assert_eq!(sandbox.hashes("watcher"), truth);
    true_ticks(&sandbox, "thin", &truth);
    assert!(thin["applied_orders"].as_u64() > Some(0));
    assert_eq!(replica["first_bad_tick"], 17);
    assert_eq!(server.events("desync")[0]["field"], "position.x");
}

#[test]
fn a_wrong_secret_or_path_takes_no_seat() {
    let sandbox = Sandbox::new();
    let hosted = Hosted::open(&sandbox, "march --ticks 3 --once");
    let link = hosted.said("link");
    let wrong = format!("{}{}", &link[..link.len() - 32], "0".repeat(32));
    let summary = sandbox.run(&format!("join {wrong}")).summary(1);
    assert_eq!(summary["dismissal"], "wrong_token");
    let exit = sandbox.run(&format!("join {}", link.replace("/#", "/elsewhere/#")));
    assert!(exit.summary(1)["error"].as_str().unwrap().contains("404"));
    assert_eq!(sandbox.run(&format!("join {link}")).summary(0)["player"], 0);
}

fn authority() -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

#[test]
fn an_https_link_needs_a_certificate_for_its_host_from_a_trusted_authority() {
    let sandbox = Sandbox::new();
    let issuer = authority();
    let key = KeyPair::generate().unwrap();
    let params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    sandbox.write("cert.pem", params.signed_by(&key, &issuer).unwrap().pem());
    sandbox.write("key.pem", key.serialize_pem());
    sandbox.write("ca.pem", issuer.pem());
    sandbox.write("other.pem", authority().pem());
    let line = "march --ticks 3 --once --http-tls --cert cert.pem --key key.pem";
    let hosted = Hosted::open(&sandbox, line);
    let link = hosted.said("link");
    assert!(link.starts_with("https://127.0.0.1:"), "{link}");

    for line in [
        link.to_owned(),
        format!("{link} --ca-file other.pem"),
        format!(
            "{} --ca-file ca.pem",
            link.replace("127.0.0.1", "localhost")
        ),
    ] {
        let summary = sandbox.run(&format!("join {line}")).summary(1);
        let error = summary["error"].as_str().unwrap();
        assert!(error.contains("invalid peer certificate"), "{error}");
    }
    let exit = sandbox.run(&format!("join {link} --mode thin --ca-file ca.pem"));
    assert_eq!(exit.summary(0)["hash"], hosted.summary()["hash"]);
}

#[test]
fn a_socket_that_answers_with_nonsense_is_an_error() {
    let datagram = Encoding::Bincode.encode_server(&ServerMessage::Recent(Vec::new()));
    for (answer, cause) in [
        (Message::text("{}"), "text"),
        (Message::binary(vec![200, 1, 2]), "malformed"),
        (Message::binary(datagram.unwrap()), "wrong lane"),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let id = "0".repeat(16);
        let mock = thread::spawn(move || {
            let mut socket = accept(listener.accept().unwrap().0).unwrap();
            socket.send(answer).unwrap();
            while socket.read().is_ok() {}
        });
        let exit = Sandbox::new().run(&format!("join http://{address}/#{id}/{id}{id} --mode thin"));
        let summary = exit.summary(1);
        assert!(
            summary["error"].as_str().unwrap().contains(cause),
            "{summary}"
        );
        mock.join().unwrap();
    }
}
