//! Hears the answer of a receiver that stops reading in the middle of a body, as most do for a 413.
//!
//! The HTTP client gives up at the first write that fails, and so would never see that answer.

use std::sync::{Arc, OnceLock};

use ureq::config::Config;
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, NextTimeout, RustlsConnector, TcpConnector, Transport,
};
use ureq::{Agent, Error};

/// Why a request was not sent whole, once that has happened.
#[derive(Clone, Debug, Default)]
pub(super) struct WriteFailure(Arc<OnceLock<String>>);

impl WriteFailure {
    /// An agent for one request. It notes a failed write here, and goes on to read the answer.
    pub(super) fn agent(&self, config: Config) -> Agent {
        let connector =
            ().chain(TcpConnector::default())
                .chain(self.clone())
                .chain(RustlsConnector::default());
        Agent::with_parts(config, connector, DefaultResolver::default())
    }

    pub(super) fn cause(&self) -> Option<&str> {
        self.0.get().map(String::as_str)
    }
}

impl<T: Transport> Connector<T> for WriteFailure {
    type Out = Lenient<T>;

    fn connect(&self, _: &ConnectionDetails, tcp: Option<T>) -> Result<Option<Self::Out>, Error> {
        let failure = self.clone();
        Ok(tcp.map(|tcp| Lenient { tcp, failure }))
    }
}

/// A connection that drops all output from its first failed write on.
#[derive(Debug)]
pub(super) struct Lenient<T> {
    tcp: T,
    failure: WriteFailure,
}

impl<T: Transport> Transport for Lenient<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.tcp.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        if self.failure.cause().is_none()
            && let Err(error) = self.tcp.transmit_output(amount, timeout)
        {
            self.failure.0.get_or_init(|| error.to_string());
        }
        Ok(())
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.tcp.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        self.tcp.is_open()
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, Read, Write};
    use std::net::TcpListener;
    use std::thread;

    use ureq::SendBody;

    use super::*;

    #[test]
    fn the_answer_of_a_receiver_that_hangs_up_on_a_body_is_heard() {
        // This is more than the sockets' buffers hold.
        const BYTES: u64 = 256 << 20;
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            stream.read_exact(&mut [0; 4096]).unwrap();
            let answer = b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n";
            stream.write_all(answer).unwrap();
        });
        let failure = WriteFailure::default();
        let agent = failure.agent(Agent::config_builder().proxy(None).build());
        let request = agent.post(url).header("Content-Length", BYTES);
        let answer = request.send(SendBody::from_reader(&mut io::repeat(0).take(BYTES)));
        assert!(matches!(answer, Err(Error::StatusCode(413))), "{answer:?}");
        assert!(failure.cause().is_some());
    }
}
