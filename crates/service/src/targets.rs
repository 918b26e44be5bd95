//! Which addresses the server may call for a user. Without a limit, a user could have it reach
//! what only the server's own network can.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use reqwest::{Client, redirect::Policy};
use url::Url;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Targets {
    Public,
    Any,
}

impl Targets {
    /// A client that reaches the URL's host only at the addresses that were checked, so that a name
    /// cannot change its meaning in between. It follows no redirect.
    pub(crate) async fn client_for(self, url: &str) -> Result<Client, String> {
        let url = Url::parse(url).map_err(|_| "The address is no URL.")?;
        let (host, port) =
            (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(0));
        let found = tokio::net::lookup_host(format!("{host}:{port}")).await;
        let addresses: Vec<SocketAddr> =
            found.map_err(|_| format!("{host} is not known."))?.collect();
        if self == Self::Public && !addresses.iter().all(|address| is_public(address.ip())) {
            return Err(format!(
                "{host} is a private address. The server calls those only with --allow-private-targets."
            ));
        }
        let mut client =
            Client::builder().redirect(Policy::none()).resolve_to_addrs(host, &addresses);
        if addresses.iter().all(|address| address.ip().is_loopback()) {
            client = client.no_proxy();
        }
        client.build().map_err(|error| error.to_string())
    }
}

/// After IANA's registries of special-purpose addresses.
fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            let special = matches!(
                v4.octets(),
                [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
            );
            !(special
                || v4.is_private()
                || v4.is_loopback()
                || v4.is_link_local()
                || v4.is_documentation())
        }
        IpAddr::V6(v6) => match v6.segments() {
            // NAT64 and 6to4 carry an IPv4 address.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [0x2001, 0..0x200 | 0xdb8, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_of_the_internet_are_public() {
        let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.0.9 172.31.0.1 192.168.1.1 198.19.0.1 \
            224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1:: 2001:db8::1 fd00::1 fe80::1";
        let public = "11.0.0.1 100.128.0.1 172.32.0.1 ::ffff:11.0.0.1 64:ff9b::b00:1 2a00::1";
        for (addresses, expected) in [(private, false), (public, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
