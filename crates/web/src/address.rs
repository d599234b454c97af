//! Where the endpoint listens, and by which names it may be asked for.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use axum::http::Uri;
use axum::http::uri::Authority;
use rekindle_model::text::one_line;
use rekindle_protocol::methods::WebSettings;
use rekindle_protocol::{Code, Error};

const USUAL: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 7341);

#[derive(Clone, Debug)]
pub(crate) struct Address {
    pub(crate) socket: SocketAddr,
    pub(crate) is_tls: bool,
    /// The user's own URL for it, as an origin.
    pub(crate) public: Option<String>,
    /// Beside IP addresses.
    pub(crate) names: Vec<String>,
}

impl Address {
    pub(crate) fn of(settings: &WebSettings) -> Result<Self, Error> {
        let socket = settings.listen.as_deref().map_or(Ok(USUAL), socket)?;
        let (public, host) = settings.url.as_deref().map(origin).transpose()?.unzip();
        let is_local = socket.ip().to_canonical().is_loopback();
        let machine = [".local", ""].map(|domain| crate::machine_name() + domain);
        let names = ["localhost".to_owned()].into_iter().chain(host);
        Ok(Self {
            socket,
            is_tls: !is_local || settings.certificate.is_some(),
            public,
            names: names.chain(machine.into_iter().filter(|_| !is_local)).collect(),
        })
    }

    /// Any other name may be an attacker's, made to lead here. An IP address cannot be.
    pub(crate) fn answers_to(&self, host: &str) -> bool {
        host.parse::<Authority>().is_ok_and(|it| {
            let is_ip = it.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
            let is_named = self.names.iter().any(|name| name.eq_ignore_ascii_case(it.host()));
            (is_ip || is_named) && !host.contains('@')
        })
    }

    /// Whether a request for `host` comes from our own page.
    pub(crate) fn is_own_origin(&self, origin: &str, host: &str) -> bool {
        origin == format!("{}://{host}", self.scheme()) || self.public.as_deref() == Some(origin)
    }

    /// `outward` is the machine's address in its network.
    pub(crate) fn url(&self, outward: impl FnOnce() -> Option<IpAddr>) -> String {
        self.public.clone().unwrap_or_else(|| {
            let (scheme, port) = (self.scheme(), self.socket.port());
            match Some(self.socket.ip()).filter(|it| !it.is_unspecified()).or_else(outward) {
                Some(ip) => format!("{scheme}://{}", SocketAddr::new(ip, port)),
                None => format!("{scheme}://{}:{port}", crate::machine_name()),
            }
        })
    }

    fn scheme(&self) -> &'static str {
        if self.is_tls { "https" } else { "http" }
    }
}

fn socket(given: &str) -> Result<SocketAddr, Error> {
    let text = match given.to_lowercase().strip_prefix("localhost") {
        Some(port) if port.is_empty() || port.starts_with(':') => format!("{}{port}", USUAL.ip()),
        _ => given.to_owned(),
    };
    let ip = || text.parse().map(|ip| SocketAddr::new(ip, USUAL.port())).ok();
    let port =
        || text.trim_start_matches(':').parse().map(|it| SocketAddr::new(USUAL.ip(), it)).ok();
    text.parse().ok().or_else(ip).or_else(port).ok_or_else(|| {
        let message = format!("{:?} is no address to listen on", one_line(given));
        let hint = "give an IP address or localhost, a port or both, as in 0.0.0.0:7341; \
            any other name belongs in --url";
        Error::new(Code::Usage, message, hint)
    })
}

/// As a browser would write it, and its host.
fn origin(url: &str) -> Result<(String, String), Error> {
    let parts = |uri: Uri| {
        let (scheme, host) = (uri.scheme_str()?, uri.host()?);
        let usual = [("http", 80), ("https", 443)].into_iter().find(|it| it.0 == scheme)?.1;
        let port = uri.port_u16().filter(|&it| it != usual).map(|it| format!(":{it}"));
        let origin = format!("{scheme}://{host}{}", port.unwrap_or_default());
        (uri.path_and_query()? == "/" && !host.is_empty()).then(|| (origin, host.to_owned()))
    };
    url.to_lowercase().parse().ok().and_then(parts).ok_or_else(|| {
        let message = format!("{:?} is no URL for the page", one_line(url));
        Error::new(Code::Usage, message, "give one with no path, such as https://box.example.net")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(listen: &str, url: Option<&str>) -> Result<Address, Error> {
        let (listen, url) = (Some(listen.to_owned()), url.map(str::to_owned));
        Address::of(&WebSettings { listen, url, certificate: None })
    }

    #[test]
    fn any_address_but_loopback_means_tls() {
        let url = |listen| address(listen, None).unwrap().url(|| "192.0.2.7".parse().ok());
        assert_eq!(url("80"), "http://127.0.0.1:80");
        assert_eq!(url("localhost:80"), "http://127.0.0.1:80");
        assert_eq!(url("LocalHost"), "http://127.0.0.1:7341");
        assert_eq!(url("::1"), "http://[::1]:7341");
        assert_eq!(url("0.0.0.0"), "https://192.0.2.7:7341");
        assert_eq!(url("192.0.2.9:1"), "https://192.0.2.9:1");
    }

    #[test]
    fn only_its_own_names_and_origins_count() {
        let address = address("1", Some("HTTPS://Box.example.net:443/")).unwrap();
        for host in ["localhost:9", "127.0.0.1", "[::1]:1", "box.example.net"] {
            assert!(address.answers_to(host), "{host}");
        }
        for host in ["", "example.net", "localhost.example.net", "127.0.0.1.example", "a@localhost"]
        {
            assert!(!address.answers_to(host), "{host}");
        }
        let is_own = |origin| address.is_own_origin(origin, "localhost:1");
        assert!(is_own("http://localhost:1") && is_own("https://box.example.net"));
        assert!(
            !is_own("http://localhost:2") && !is_own("null") && !is_own("http://box.example.net")
        );
    }

    #[test]
    fn what_is_no_address_or_url_is_refused() {
        for listen in ["everywhere", "70000", "localhost1", "localhost:", "box.example.net:80"] {
            assert!(address(listen, None).is_err(), "{listen}");
        }
        for url in ["box", "ftp://box", "https://box/rekindle", "https://"] {
            assert!(address("1", Some(url)).is_err(), "{url}");
        }
    }
}
