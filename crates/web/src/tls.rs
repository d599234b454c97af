//! The user's certificate, or one of our own making.

use std::path::Path;
use std::sync::Arc;

use aws_lc_rs::digest::{SHA256, digest};
use rekindle_model::text::one_line;
use rekindle_protocol::methods::Certificate;
use rekindle_protocol::{Code, Error};
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

use crate::store::Store;

pub(crate) fn from_user(Certificate { chain, key }: &Certificate) -> Result<TlsAcceptor, Error> {
    let read = |path: &Path| {
        std::fs::read(path)
            .map_err(|cause| unusable(format!("{}: {cause}", one_line(&path.to_string_lossy()))))
    };
    acceptor(&read(chain)?, &read(key)?)
}

/// Also returns the certificate's fingerprint. The certificate is kept, so that a browser warns of
/// it only once.
pub(crate) fn self_signed(store: &Store, names: &[String]) -> Result<(TlsAcceptor, String), Error> {
    let pem = store.keep("certificate.pem", || {
        let made = rcgen::generate_simple_self_signed(names).map_err(unusable)?;
        Ok((made.cert.pem() + &made.signing_key.serialize_pem()).into())
    })?;
    let hash = digest(&SHA256, &CertificateDer::from_pem_slice(&pem).map_err(unusable)?);
    let pairs: Vec<_> = hash.as_ref().iter().map(|byte| format!("{byte:02X}")).collect();
    Ok((acceptor(&pem, &pem)?, pairs.join(":")))
}

fn acceptor(chain: &[u8], key: &[u8]) -> Result<TlsAcceptor, Error> {
    let chain =
        CertificateDer::pem_slice_iter(chain).collect::<Result<_, _>>().map_err(unusable)?;
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| unusable("its key is not in PEM"))?;
    let config = ServerConfig::builder_with_provider(default_provider().into());
    let config = config.with_safe_default_protocol_versions().map_err(unusable)?;
    let config = config.with_no_client_auth().with_single_cert(chain, key);
    Ok(Arc::new(config.map_err(unusable)?).into())
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    let hint = "give --cert a chain and --key its key, both in PEM; or neither, to have them made";
    Error::new(Code::Failed, format!("cannot use the certificate: {cause}"), hint)
}
