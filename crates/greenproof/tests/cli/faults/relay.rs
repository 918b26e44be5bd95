//! A TCP relay on loopback whose connections can be cut.

use std::{
    io,
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

pub struct Relay {
    pub address: String,
    /// None while it is cut.
    open: Arc<Mutex<Option<Vec<TcpStream>>>>,
}

impl Relay {
    pub fn to(target: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let relay = Self { address, open: Arc::new(Mutex::new(Some(Vec::new()))) };
        let (open, target) = (relay.open.clone(), target.to_owned());
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                if let Some(open) = open.lock().unwrap().as_mut() {
                    let far = TcpStream::connect(&target).unwrap();
                    forward(&near, &far);
                    forward(&far, &near);
                    open.extend([near, far]);
                }
            }
        });
        relay
    }

    /// Closes the connections, and each new one.
    pub fn cut(&self) {
        for stream in self.open.lock().unwrap().take().into_iter().flatten() {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }

    pub fn mend(&self) {
        self.open.lock().unwrap().get_or_insert_default();
    }
}

fn forward(from: &TcpStream, to: &TcpStream) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    to.set_nodelay(true).unwrap();
    thread::spawn(move || {
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Both);
    });
}
