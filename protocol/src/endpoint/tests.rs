//! Real endpoints on loopback, of which some are refused their socket options.

use std::net::Ipv4Addr;
use std::time::Duration;

use quinn::ClientConfig;
use quinn::rustls::RootCertStore;
use quinn::rustls::pki_types::PrivateKeyDer;
use tokio::time::timeout;

use super::*;

/// It only ends a test that hangs.
const PATIENCE: Duration = Duration::from_secs(180);
const NAME: &str = "localhost";

fn bind() -> io::Result<UdpSocket> {
    UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))
}

/// Sets what options the system takes, as quinn does before it meets one that is refused.
fn refuse(socket: UdpSocket) -> io::Result<Arc<dyn AsyncUdpSocket>> {
    set_options(socket)?;
    Err(ErrorKind::Unsupported.into())
}

fn plain(server: Option<ServerConfig>) -> Endpoint {
    let socket = best_socket(bind, refuse).unwrap();
    let config = EndpointConfig::default();
    Endpoint::new_with_abstract_socket(config, server, socket, Arc::new(TokioRuntime)).unwrap()
}

fn usual(server: Option<ServerConfig>) -> Endpoint {
    open(EndpointConfig::default(), server, bind).unwrap()
}

fn configs() -> (ServerConfig, ClientConfig) {
    let made = rcgen::generate_simple_self_signed([NAME.to_owned()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
    let mut roots = RootCertStore::empty();
    roots.add(made.cert.der().clone()).unwrap();
    (
        ServerConfig::with_single_cert(vec![made.cert.into()], key).unwrap(),
        ClientConfig::with_root_certificates(Arc::new(roots)).unwrap(),
    )
}

/// Asserts that many packets' worth of bytes get from the client to the server.
async fn assert_carries(server: &Endpoint, client: &Endpoint, config: ClientConfig) {
    let message = Vec::from_iter((0..50_000u32).flat_map(u32::to_le_bytes));
    let send = async {
        let connecting = client.connect_with(config, server.local_addr().unwrap(), NAME);
        let connection = connecting.unwrap().await.unwrap();
        let mut stream = connection.open_uni().await.unwrap();
        stream.write_all(&message).await.unwrap();
        stream.finish().unwrap();
        connection
    };
    let receive = async {
        let connection = server.accept().await.unwrap().await.unwrap();
        let mut stream = connection.accept_uni().await.unwrap();
        stream.read_to_end(message.len()).await.unwrap()
    };
    let both = timeout(PATIENCE, async { tokio::join!(send, receive) });
    let (_connection, received) = both.await.unwrap();
    assert!(received == message);
}

#[tokio::test]
async fn a_connection_works_whichever_end_is_refused_its_socket_options() {
    let kinds: [fn(Option<ServerConfig>) -> Endpoint; 2] = [plain, usual];
    for make_server in kinds {
        for make_client in kinds {
            let (server, client) = configs();
            assert_carries(&make_server(Some(server)), &make_client(None), client).await;
        }
    }
}

#[tokio::test]
async fn a_plain_server_outlasts_empty_and_overlong_datagrams() {
    let (server, client) = configs();
    let server = plain(Some(server));
    for bytes in [0, 9000] {
        let sent = bind()
            .unwrap()
            .send_to(&vec![0; bytes], server.local_addr().unwrap());
        assert_eq!(sent.unwrap(), bytes);
    }
    assert_carries(&server, &usual(None), client).await;
}

#[tokio::test]
async fn a_packet_that_a_plain_socket_cannot_send_is_only_lost() {
    let socket = best_socket(bind, refuse).unwrap();
    let mut poller = socket.clone().create_io_poller();
    let writable = std::future::poll_fn(|context| poller.as_mut().poll_writable(context));
    writable.await.unwrap();
    let too_long_for_udp = Transmit {
        destination: socket.local_addr().unwrap(),
        ecn: None,
        contents: &vec![0; 70_000],
        segment_size: None,
        src_ip: None,
    };
    assert!(socket.try_send(&too_long_for_udp).is_ok());
}

#[tokio::test]
async fn a_plain_socket_gets_the_port_that_was_asked_for() {
    let address = bind().unwrap().local_addr().unwrap();
    let socket = best_socket(|| UdpSocket::bind(address), refuse).unwrap();
    assert_eq!(socket.local_addr().unwrap(), address);
}
